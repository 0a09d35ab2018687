name: Minimal
description: One line of prompt, a lasting shell and a file editor.
order: 3
