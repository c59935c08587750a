# Copy to .github/workflows/talosgen.yml in the repository that holds your specs.
name: talosgen

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: talosgen-${{ github.ref }}
  cancel-in-progress: true

env:
  # One spec to a line, such as staging/cluster.hcl and production/cluster.hcl. Leave out a base that they extend.
  SPECS: |
    cluster.hcl
  # Name the version that you render with: another one may write another module.
  TALOSGEN_VERSION: latest

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      # This is the merge of the pull request. Its first parent is the base.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false

      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false

      - name: Install talosgen
        run: go install "github.com/talosgen/talosgen/cmd/talosgen@$TALOSGEN_VERSION"

      - name: The locks and the modules are current
        run: |
          IFS=$'\n' status=0
          for spec in ${SPECS:?}; do
            talosgen render -f "$spec" --check || status=$?
          done
          exit "$status"

      # Add --fail-on replace to block changes that lose a disk.
      - name: What happens to each node
        if: ${{ !cancelled() }}
        run: |
          IFS=$'\n' status=0 part=$RUNNER_TEMP/part.md
          # The specs share the 65,536 characters that a comment may have.
          room=$((60000 / $(grep -c . <<<"${SPECS:?}")))
          for spec in $SPECS; do
            talosgen diff -f "$spec" --base HEAD^1 --format markdown >"$part" || status=$?
            [ -s "$part" ] || echo "talosgen could not compare this spec. The job's log says why." >"$part"
            printf '## %s\n\n' "$spec" | tee -a "$GITHUB_STEP_SUMMARY"
            printf '%s\n\n' "$(cat "$part")" >>"$GITHUB_STEP_SUMMARY"
            if [ "$(wc -c <"$part")" -le "$room" ]; then
              cat "$part"
            else
              head -c "$room" "$part" | sed -e '$d' -e '/^<details>/,$d'
              printf '\n%s\n' "The job's summary has the rest."
            fi
            echo
          done >"$RUNNER_TEMP/diff.md"
          exit "$status"

      # A pull request from a fork may not comment, and gets the job's summary only.
      - name: Keep one comment up to date
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          FROM_FORK: ${{ github.event.pull_request.head.repo.full_name != github.repository }}
        run: |
          cd "$RUNNER_TEMP"
          [ -s diff.md ] || echo "talosgen could not compare the specs. The job's log says why." >diff.md
          [ "$FROM_FORK" = false ] || exit 0

          export MARK="<!-- talosgen: $GITHUB_WORKFLOW -->"
          { echo "$MARK"; cat diff.md; } >comment.md
          issues="repos/$GITHUB_REPOSITORY/issues"
          ids=$(gh api --paginate "$issues/$NUMBER/comments" \
            --jq '.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARK))) | .id')
          if [ -n "$ids" ]; then
            gh api --silent --method PATCH "$issues/comments/${ids%%$'\n'*}" --field body=@comment.md
          else
            gh api --silent "$issues/$NUMBER/comments" --field body=@comment.md
          fi
