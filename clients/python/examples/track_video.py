"""Print the yaw in each frame of a video, read by OpenCV: python track_video.py SERVER VIDEO"""

import os
import sys

import cv2

from facewire_client import Client

server, path = sys.argv[1:]
video = cv2.VideoCapture(path)
with Client(server, token=os.environ.get("FACEWIRE_TOKEN")) as client, client.stream() as stream:
    while (frame := video.read()[1]) is not None:
        result = stream.track(frame, time_ms=video.get(cv2.CAP_PROP_POS_MSEC))
        print(result["frame"], [face["pose"]["yaw"] for face in result["faces"]])
