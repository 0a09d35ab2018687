name: Standard
description: Every tool and plugin of the profile.
order: 1
inherit: true
