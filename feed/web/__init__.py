"""The feed's HTTP server and sockets."""
