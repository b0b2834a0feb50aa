// Choosing a gallery. One that is to be made is asked for by name, so a wrong path is never taken
// for an empty gallery.

import { button } from "../core/controls.js";
import { h } from "../core/dom.js";
import { settings } from "../core/store.js";
import { hasBeenEnrolledIn } from "./enrolments.js";
import { pathView, pick } from "./picker.js";

export const newGalleryChoice = () => ({ path: settings.gallery, isNew: !settings.gallery_exists });

// Whether there is a file to read.
export const galleryExists = ({ path, isNew }) =>
  Boolean(path) && (!isNew || hasBeenEnrolledIn(path));

export function galleryPath({ path }) {
  if (!path) throw new Error("Open a gallery first, or start a new one.");
  return path;
}

export function galleryField(choice, changed = () => {}) {
  const choose = (isNew) => async () => {
    const how = isNew
      ? { title: "New gallery", kind: "new", suggestion: "voices.gallery" }
      : { title: "Open a gallery", kind: "file" };
    const path = await pick({ ...how, near: galleryExists(choice) && choice.path });
    if (!path) return;
    Object.assign(choice, { path, isNew });
    changed(choice);
  };
  return h(
    "div",
    { className: "picked", role: "group", "aria-label": "Gallery file" },
    button("Open a gallery…", choose(false)),
    button("New gallery…", choose(true)),
    choice.path && pathView(choice.path),
    choice.path &&
      !galleryExists(choice) &&
      h("span", { className: "badge" }, "Made by the first enrolment"),
  );
}
