name: Creator
description: Writes plugins and, with your approval, runs them at once.
order: 4
inherit: true
