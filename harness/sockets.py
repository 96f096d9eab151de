"""A bare client of /v1/track, which knows only the documented protocol."""

import json
from contextlib import contextmanager

import cv2
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect


def encoded(image, suffix=".jpg"):
    return cv2.imencode(suffix, image)[1].tobytes()


def with_header(data, **fields):
    return json.dumps(fields).encode() + b"\n" + data


def dial(server, query="", **options):
    return connect(f"{server.socket_url}?{query}", proxy=None, open_timeout=60, **options)


def receive(socket):
    return json.loads(socket.recv(60))


def ask(socket, message):
    socket.send(json.dumps(message) if isinstance(message, dict) else message)
    return receive(socket)


@contextmanager
def stream(server, query="mode=every", **options):
    with dial(server, query, **options) as socket:
        assert receive(socket)["type"] == "ready"
        yield socket


def last_words(socket):
    """The error that the server ends with, and its close code."""
    error = receive(socket)
    with pytest.raises(ConnectionClosed):
        socket.recv(60)
    return error["code"], socket.close_code
