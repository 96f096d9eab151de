/** Opens the camera, or says in plain words what stands in the way. */

/** @type {Record<string, string>} */
const ADVICE = {
  NotAllowedError:
    "The camera is blocked. Allow it with the icon in the address bar, then try again.",
  NotFoundError: "No camera was found. Connect one and try again, or use a video file.",
  NotReadableError: "The camera is busy. Close the other program that uses it, then try again.",
};

export async function openCamera() {
  if (!isSecureContext) {
    throw new Error(
      "Browsers give the camera only to secure pages. Open the studio at localhost, or start " +
        "the server with --tls-cert and --tls-key and use https. A video file works here as it is.",
    );
  }
  const video = { width: 640, height: 480, frameRate: 30, facingMode: "user" };
  return navigator.mediaDevices.getUserMedia({ video }).catch((error) => {
    throw new Error(ADVICE[error.name] ?? `The camera did not start: ${error.message}`);
  });
}

/** @param {MediaStream} camera */
export function closeCamera(camera) {
  for (const track of camera.getTracks()) track.stop();
}
