# Codex CLI: errands run --kind retail --sandbox --agent 'cmd:sh examples/codex.sh' --model MODEL
# The sandbox shows /usr. If Codex is elsewhere, put the real path of its native program after the script's.
set -e
codex=${1:-codex} turn=$(cat) resume=
export CODEX_HOME="$(mktemp -d)"
trap 'rm -rf "$CODEX_HOME"' EXIT
cat >"$CODEX_HOME/config.toml" <<END
model = "$ERRANDS_MODEL"
model_provider = "errands"
model_providers.errands = { name = "errands", base_url = "$OPENAI_BASE_URL", env_key = "OPENAI_API_KEY" }
mcp_servers.errands = { url = "$ERRANDS_MCP_URL", required = true }
END
while [ -n "$turn" ]; do
    reply=$(printf %s "$turn" | "$codex" exec --skip-git-repo-check $resume -)
    turn=$(printf %s "$reply" | curl -sSf --data-binary @- "$ERRANDS_MCP_URL/say") resume="resume --last"
done
