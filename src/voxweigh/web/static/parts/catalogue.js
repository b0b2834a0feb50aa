// The pretrained models, and which of them this computer has.

import { redraw } from "../core/dom.js";
import { call } from "../core/requests.js";

export let models = await call("models");

export const isInstalled = (name) => models.some((model) => model.name === name && model.installed);

export async function refreshModels() {
  models = await call("models").catch(() => models);
  redraw();
}
