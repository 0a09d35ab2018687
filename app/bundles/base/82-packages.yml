- insert:
    - id: packages
      name: dsh:packages
    - id: tool-install-plugin
      name: dsh:tool-install-plugin
