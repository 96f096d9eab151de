"""Print the head pose of each face in a picture: python track_picture.py SERVER PICTURE"""

import os
import sys
from pathlib import Path

from facewire_client import Client

server, picture = sys.argv[1:]
with Client(server, token=os.environ.get("FACEWIRE_TOKEN")) as client:
    for face in client.landmarks(Path(picture).read_bytes(), max_faces=4)["faces"]:
        print(len(face["points"]), "points", face["pose"])
