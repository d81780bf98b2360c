# Claude Code: errands run --kind retail --sandbox --agent 'cmd:sh examples/claude_code.sh' --model MODEL
# The sandbox shows /usr. If Claude Code is elsewhere, put the real path of its program after the script's.
set -e
claude=${1:-claude} turn=$(cat) resume=
export CLAUDE_CONFIG_DIR="$(mktemp -d)" CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1
export ANTHROPIC_MODEL="$ERRANDS_MODEL" ANTHROPIC_DEFAULT_HAIKU_MODEL="$ERRANDS_MODEL"
trap 'rm -rf "$CLAUDE_CONFIG_DIR"' EXIT
servers='{"mcpServers": {"errands": {"type": "http", "url": "'$ERRANDS_MCP_URL'"}}}'
while [ -n "$turn" ]; do
    reply=$(printf %s "$turn" | "$claude" -p $resume --mcp-config "$servers" --tools "" --allowedTools mcp__errands)
    turn=$(printf %s "$reply" | curl -sSf --data-binary @- "$ERRANDS_MCP_URL/say") resume=--continue
done
