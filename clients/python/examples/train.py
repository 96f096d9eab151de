"""Train a personal model, and save it as NAME.fwm: python train.py SERVER LABELS NAME"""

import os
import sys

from facewire_client import Client

server, labels, name = sys.argv[1:]
with Client(server, token=os.environ.get("FACEWIRE_TOKEN")) as client:
    client.upload_labels(name, labels)
    job = client.wait(client.start_job("train", name, model=name))
    client.download_model(name, f"{name}.fwm")
    print(job["report"])
