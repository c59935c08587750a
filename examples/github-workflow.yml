# Copy to .github/workflows/talosgen.yml in the repository that holds your spec.
name: talosgen

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: talosgen-${{ github.ref }}
  cancel-in-progress: true

env:
  SPEC: cluster.hcl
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

      - name: The lock and the module are current
        run: talosgen render -f "$SPEC" --check

      # Add --fail-on replace to block changes that lose a disk.
      - name: What happens to each node
        if: ${{ !cancelled() }}
        run: talosgen diff -f "$SPEC" --base HEAD^1 --format markdown >"$RUNNER_TEMP/diff.md"

      # A pull request from a fork may not comment, and gets the job's summary only.
      - name: Keep one comment up to date
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          FROM_FORK: ${{ github.event.pull_request.head.repo.full_name != github.repository }}
        run: |
          cd "$RUNNER_TEMP"
          [ -s diff.md ] || echo "talosgen could not compare the spec. The job's log says why." >diff.md
          cat diff.md >>"$GITHUB_STEP_SUMMARY"
          [ "$FROM_FORK" = false ] || exit 0

          export MARK="<!-- talosgen $SPEC -->"
          { echo "$MARK"; cat diff.md; } >comment.md
          issues="repos/$GITHUB_REPOSITORY/issues"
          ids=$(gh api --paginate "$issues/$NUMBER/comments" \
            --jq '.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARK))) | .id')
          if [ -n "$ids" ]; then
            gh api --silent --method PATCH "$issues/comments/${ids%%$'\n'*}" --field body=@comment.md
          else
            gh api --silent "$issues/$NUMBER/comments" --field body=@comment.md
          fi
