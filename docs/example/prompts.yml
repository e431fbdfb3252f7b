# Copy this to .github/workflows/. docs/guides/ci.md has the rules and the variables that it needs.
name: Prompts

on:
  pull_request:
    paths: ["prompts/**"]
  push:
    branches: [main]
    paths: ["prompts/**"]

permissions:
  contents: read

env:
  WSSERVER_URL: ${{ vars.WSSERVER_URL }}
  WSSERVER_PACKAGE: ${{ vars.WSSERVER_PACKAGE }}

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: pipx install "wsserver @ $WSSERVER_PACKAGE"
      - run: wsserver check prompts

  compare:
    # A fork's pull request is checked, and gets neither a JWT nor the model's key.
    if: github.event.pull_request.head.repo.full_name == github.repository
    needs: check
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: pipx install "wsserver[models] @ $WSSERVER_PACKAGE"
      - env:
          MODEL: ${{ vars.WSSERVER_MODEL }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: >-
          wsserver test prompts --model "$MODEL" --against production --markdown
          >>"$GITHUB_STEP_SUMMARY"

  propose:
    if: github.event_name == 'push'
    needs: check
    runs-on: ubuntu-latest
    concurrency: prompts
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          # With the history, a push can tell a revert from a branch that is behind.
          fetch-depth: 0
          persist-credentials: false
      - run: pipx install "wsserver @ $WSSERVER_PACKAGE"
      - name: Push to staging, and propose it for production
        run: |
          wsserver push prompts --label staging --prune -m "$GITHUB_SHA" --json >pushed.json
          # Under --require-tests, add: wsserver test --label staging
          revision=$(jq .revision pushed.json)
          # It exits with 4 when the write waits for an approver.
          wsserver promote --all staging production --revision "$revision" --prune \
            -m "$GITHUB_SHA" || [ $? -eq 4 ]
