"""A whole race on loopback: a server, two validators and four entrants, one of whom cheats."""
