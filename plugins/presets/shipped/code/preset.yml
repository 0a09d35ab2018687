name: Code
description: The same tools, called from programs that the model writes.
order: 2
inherit: true
