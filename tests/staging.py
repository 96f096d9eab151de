"""Frames with faces at chosen places."""

import cv2
import numpy as np

FACE_WIDTH_PX = 95  # in the portrait


def stage(portrait, *faces, size=(640, 480)):
    """A frame with the portrait's head at each (x, y, width_px)."""
    frame = np.full(size[::-1], 170, np.uint8)
    head = cv2.cvtColor(portrait[15:215, 140:310], cv2.COLOR_BGR2GRAY)
    for x, y, width_px in faces:
        zoom = width_px / FACE_WIDTH_PX
        small = cv2.resize(head, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        matrix = np.c_[np.eye(2), np.subtract((x, y), np.multiply((85, 112), zoom))]
        cv2.warpAffine(small, matrix, size, frame, borderMode=cv2.BORDER_TRANSPARENT)
    return frame


def middle(face):
    return face.points[17:].mean(axis=0)


def last_faces(tracker, image, count=9):
    return [tracker.update(image) for _ in range(count)][-1].faces
