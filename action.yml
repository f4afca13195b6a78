name: shardvet
description: Check training data, and fail the job if a record is bad or the data has drifted.
inputs:
  args:
    description: >-
      The inputs and options of `shardvet check`. Put quotes around a path that has blanks.
      Without args, the action only puts shardvet on the PATH.
  tarball:
    description: >-
      The path or URL of a tarball from scripts/package. The default is the tarball of the release
      that has this action's version.
runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/packaging/action"'
      env:
        SHARDVET_ARGS: ${{ inputs.args }}
        SHARDVET_TARBALL: ${{ inputs.tarball }}
        SHARDVET_REPOSITORY: ${{ github.action_repository }}
