"""The HTTP and WebSocket service: each route parses, calls and answers.

A streamed frame goes through `protocols` (the socket's bytes), `stream` and its `inbox` (where it
waits or is dropped) and `messages` (its header and size) to `Tracker.update`, in one of the
`lanes`. `track` admits the stream, `app` lists the routes, and `server` runs the processes.
"""
