"""Track faces in streamed video: landmarks, head pose and expression."""
