import { assert, button, checkAccessibility, choose, enter, everywhere, fillIn, isPhone, until } from "./harness.js";

const says = (keys, why) => JSON.stringify({ action: "send", keys, risk: "low", why });

everywhere("the brain's panel shows each view and dissent, accepts by one key, and arms until a key is typed", async ({ kolu, open }) => {
  const { id, expect } = await kolu.recorder();
  const page = await open();
  await enter(page, id);
  await choose(page, "Show its brain");
  await page.getByText("the brain is not configured").waitFor();
  await kolu.advise({ skeptic: says("n\r", "<b>It may be another program.</b>") });
  await button(page, "Watch it…").click();
  // The panel may receive the goal while the dialog still has the keyboard. This forces that order.
  await kolu.run("brain", "watch", id, "--goal", "finish the install");
  await page.locator(".reading").first().waitFor();
  await fillIn(page, {}, "Cancel");

  const last = page.getByRole("article", { name: "Reading 3" });
  await last.getByRole("button", { name: "Accept despite dissent", disabled: false }).waitFor();
  assert.match(await last.innerText(), /Dissent\s+Needs a human.*Send y⏎.*Skeptic\s+Send n⏎, low risk\s+<b>It may be/s);
  await checkAccessibility(page);
  await page.locator(".brain:focus").waitFor();
  await page.keyboard.press("a");
  await expect("y\r");
  await last.getByText("Sent", { exact: true }).waitFor();

  const isArmed = async () => (await kolu.json("brain", "status", id)).armed;
  for (const end of ["button", "key"]) {
    await button(page, "Arm…").click();
    await fillIn(page, {}, "Arm");
    await until(isArmed);
    if (!isPhone(page)) await page.locator(".title-bar").getByText("Armed").waitFor();
    if (end === "button") await button(page, "Disarm").click();
    else if (isPhone(page)) await button(page, "Back").click();
    if (end === "key") await enter(page, id).then(() => page.keyboard.press("x"));
    await until(async () => !(await isArmed()));
  }
  await expect("y\rx");

  await choose(page, "Show its brain");
  await button(page, "Off").click();
  await button(page, "Watch it…").click();
  await fillIn(page, { Goal: "tidy up" }, "Watch");
  await page.locator(".brain:focus").getByText("tidy up").waitFor();
});
