"""Which of a detector's boxes are faces."""

from collections.abc import Generator, Sequence

import cv2

from uvkit.errors import NoFaceError
from uvkit.interfaces import Detector, Landmarker
from uvkit.networks.lockstep import in_step
from uvkit.structures import Detections, Landmarks, Photo

_SURE_SCORE = 0.8

Found = list[Landmarks] | NoFaceError


def _covers(face: Landmarks, detection: Detections) -> bool:
    centre = detection.boxes.view(2, 2).mean(0).tolist()
    return cv2.pointPolygonTest(cv2.convexHull(face.points[0].numpy()), centre, measureDist=False) > 0


def _confirmed(
    photo: Photo, detections: Detections, min_face_px: float, min_confidence: float
) -> Generator[tuple[Photo, Detections], Landmarks, Found]:
    faces: list[Landmarks] = []
    too_small = 0.0
    for detection in detections:
        side = (detection.boxes[0, 2:] - detection.boxes[0, :2]).max().item()
        if side < min_face_px and (faces or too_small):
            break
        # A doubtful face in the middle of a head is its ear.
        if detection.scores < _SURE_SCORE and any(_covers(face, detection) for face in faces):
            continue
        landmarks = yield photo, detection
        repeated = any((landmarks.points - face.points).norm(dim=2).median() < 0.4 * side for face in faces)
        if landmarks.confidence < min_confidence or repeated:
            continue
        if side < min_face_px:
            too_small = side
        else:
            faces.append(landmarks)
    if not faces and too_small:
        return NoFaceError(f"{photo.name}: the face is {too_small:.0f} px tall, and at least {min_face_px} are needed")
    return faces or NoFaceError(f"{photo.name}: no face was found")


def find_faces(
    detector: Detector, landmarker: Landmarker, photos: Sequence[Photo], every: bool, *limits: float
) -> list[Found]:
    """For each photo, the faces that the landmarker confirms, largest first, or why there is none."""

    def mark(faces: Sequence[tuple[Photo, Detections]]) -> Landmarks:
        return landmarker.each([photo for photo, _ in faces], Detections.cat([box for _, box in faces]))

    pairs = zip(photos, detector.each(photos, every), strict=True)
    found = in_step((_confirmed(photo, detections, *limits) for photo, detections in pairs), mark)
    # What looked like a large face was none, and may have hidden a small one.
    if not every and (again := [i for i, faces in enumerate(found) if isinstance(faces, NoFaceError)]):
        second = find_faces(detector, landmarker, [photos[i] for i in again], True, *limits)
        for i, faces in zip(again, second, strict=True):
            found[i] = faces
    return found
