"""WebSocket, HTTP and stdio. They move bytes to and from a Session, and decide nothing else."""
