"""The HTTP and WebSocket service: each route parses, calls and answers."""
