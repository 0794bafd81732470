# Copy this to .github/workflows/ in your project, and set the variable DRAWBAR_REPOSITORY
# to your copy of Drawbar. The gateway's settings come from there, never from the code under review.
name: agent
on: workflow_dispatch
permissions:
  contents: read

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      PROJECT: ${{ github.workspace }}/project
      COMPOSE_FILE: drawbar/examples/gateway/compose.yaml
    steps:
      - uses: actions/checkout@v6
        with: { path: project, persist-credentials: false } # or the agent finds a real token in .git
      - uses: actions/checkout@v6
        with: { repository: "${{ vars.DRAWBAR_REPOSITORY }}", path: drawbar, persist-credentials: false }

      - name: Run the agent behind the gateway
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          AGENT_USER="$(id -u):$(id -g)" docker compose run --rm -T agent claude -p "Review the latest commit."

      # The runner's disk goes with the job, and any backlog with it.
      - name: Show the security log, and send what is left
        if: always()
        run: |
          docker compose stop gateway
          docker compose run --rm -T gateway drawbar log
          docker compose run --rm -T gateway drawbar export
