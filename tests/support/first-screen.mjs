// For the tests of whole jobs, whose answers must show without scrolling.
import assert from "node:assert/strict";

export async function assertOnFirstScreen(page, text) {
  const found = page.getByText(text).first();
  await found.waitFor();
  const { y, height } = await found.boundingBox();
  assert.ok(y + height <= page.viewportSize().height, `${text} needs scrolling`);
}
