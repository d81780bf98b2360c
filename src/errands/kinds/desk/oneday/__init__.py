"""AgentIF-OneDay's task folders, and OneDayAgent's run folders."""
