// Runs in the page's own world on a person's desktop. Chrome's own emulation needs the permission, which would also let
// their other tabs learn where they really are.
function reportPosition(latitude: number, longitude: number, accuracy: number): void {
  const coords = { latitude, longitude, accuracy, altitude: null, altitudeAccuracy: null, heading: null, speed: null };
  const later = setTimeout;
  const report = (found: (position: unknown) => void): number => later(() => found({ coords, timestamp: Date.now() }));
  Object.assign(navigator.geolocation, {
    getCurrentPosition: (found: (position: unknown) => void): void => void report(found),
    watchPosition: report,
    clearWatch: clearTimeout.bind(window),
  });
}

exported = reportPosition;
