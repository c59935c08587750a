# Copy to .github/workflows/talosgen-apply.yml. docs/pull-requests.md says how to set up the runner and the secrets.
name: talosgen apply

# Never add pull_request or pull_request_target: a fork's code would then run inside your network.
on:
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      spec:
        description: The one spec to apply, such as staging/cluster.hcl. Without it, all are applied.
        type: string
      allow_destroy:
        description: The nodes, disks and charts of that spec that may be deleted, separated by commas.
        type: string
      allow_downtime:
        description: Let that cluster's Kubernetes API stop while a control plane restarts.
        type: boolean

permissions:
  contents: read

concurrency:
  group: talosgen-apply
  cancel-in-progress: false

env:
  # One spec to a line, in the order in which they are applied: staging before production.
  SPECS: |
    cluster.hcl
  # Name the version that you render with: another one may write another module.
  TALOSGEN_VERSION: latest
  # Scripts get the inputs as variables, so that they stay text.
  ONLY_SPEC: ${{ inputs.spec }}
  ALLOW_DESTROY: ${{ inputs.allow_destroy }}
  ALLOW_DOWNTIME: ${{ inputs.allow_downtime }}

jobs:
  apply:
    if: github.ref == 'refs/heads/main'
    runs-on: [self-hosted, linux]
    environment: clusters
    # The default of six hours could end a long rollout in the middle.
    timeout-minutes: 7200
    steps:
      # The newest commit, so that repeating an old run does not take the clusters back.
      - uses: actions/checkout@v5
        with:
          ref: main
          persist-credentials: false

      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false

      - name: Install talosgen, OpenTofu and Helm
        run: |
          go install "github.com/talosgen/talosgen/cmd/talosgen@$TALOSGEN_VERSION"
          talosgen install tofu
          talosgen install helm

      - name: Every spec is current and has a remote state
        run: |
          IFS=$'\n' known=false
          refuse() { echo "::error::$1"; exit 1; }
          for spec in ${SPECS:?}; do
            [ "$spec" != "$ONLY_SPEC" ] || known=true
            talosgen render -f "$spec" --check
            module=$(dirname "$spec")/tofu name=$(basename "$spec" .hcl)
            [ "$name" = cluster ] || module=$module-$name
            if [ ! -f "$module/backend.tf" ] || grep -q 'backend "local"' "$module/backend.tf"; then
              refuse "$spec has no remote backend, so its state would be lost with this checkout. Add one to its state block."
            fi
          done
          if [ -n "$ONLY_SPEC" ]; then
            $known || refuse "The input spec is not in this workflow's SPECS. Write it as it stands there."
          elif [ -n "$ALLOW_DESTROY" ] || [ "$ALLOW_DOWNTIME" = true ]; then
            refuse "allow_destroy and allow_downtime are for one cluster. Name it with the input spec."
          fi

      - name: Apply
        env:
          PROXMOX_VE_ENDPOINT: ${{ vars.PROXMOX_VE_ENDPOINT }} # for a spec without an endpoint
          PROXMOX_VE_API_TOKEN: ${{ secrets.PROXMOX_VE_API_TOKEN }}
          PG_CONN_STR: ${{ secrets.PG_CONN_STR }} # or the variables of another backend
          TALOSGEN_STATE_PASSPHRASE: ${{ secrets.TALOSGEN_STATE_PASSPHRASE }} # for encrypt = true
        run: |
          IFS=$'\n' flags=(--auto-approve)
          [ -z "$ALLOW_DESTROY" ] || flags+=("--allow-destroy=$ALLOW_DESTROY")
          [ "$ALLOW_DOWNTIME" != true ] || flags+=(--allow-downtime)
          for spec in $SPECS; do
            [ "$spec" = "${ONLY_SPEC:-$spec}" ] || continue
            echo "Applying $spec"
            talosgen apply -f "$spec" "${flags[@]}"
          done

      # The next checkout deletes all that this run has written here. Backups are outside, and stay on the runner.
      - name: Keep what the run has written
        if: ${{ always() }}
        run: |
          IFS=$'\n' kept=${XDG_STATE_HOME:-$HOME/.local/state}/talosgen/run-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT
          umask 077
          for state in $(git ls-files --others -- '*/errored.tfstate'); do
            mkdir -p "$kept/$(dirname "$state")"
            mv "$state" "$kept/$state"
            echo "::error::The backend did not take a state, which is now $kept/$state on the runner. Push it with tofu state push before the next run."
          done

          locks=$(git diff -- '*.lock.hcl' ':!*.terraform.lock.hcl')
          [ -n "$locks" ] || exit 0
          echo "::warning::The run has changed a lock. Commit the diff in the job's summary."
          printf '%s\n' 'Apply this with git apply, run talosgen render, and commit the result.' '' '```diff' "$locks" '```' >>"$GITHUB_STEP_SUMMARY"
