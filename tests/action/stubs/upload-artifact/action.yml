name: Stand-in for actions/upload-artifact
description: Copies one file into STUB_ARTIFACTS. With no such folder it fails, as it does on GitHub Enterprise Server.
inputs:
  name:
    description: The artifact's name.
  path:
    description: The file, absolute or from the workspace.
runs:
  using: composite
  steps:
    - shell: bash
      env:
        NAME: ${{ inputs.name }}
        FILE: ${{ inputs.path }}
      run: |
        mkdir "$STUB_ARTIFACTS/$NAME"
        cp "$FILE" "$STUB_ARTIFACTS/$NAME/"
