// Drives the Chromium that the first argument names. Each line on stdin is a method of Playwright's
// page with its arguments, or one of `own`, and is answered with a line.

const readline = require("node:readline");
const axe = require("axe-core");
const { chromium } = require("playwright-core");

async function main() {
  const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  const browser = await chromium.launch({ executablePath: process.argv[1], args });
  process.on("SIGTERM", () => browser.close().then(() => process.exit()));
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  page.setDefaultTimeout(60_000);

  const troubles = [];
  page.on("pageerror", (error) => troubles.push(String(error.stack)));
  page.on("dialog", (dialog) => troubles.push(`a script showed ${dialog.message()}`) && dialog.dismiss());
  page.on("console", (line) => /Content.Security.Policy|Trusted/.test(line.text()) && troubles.push(line.text()));
  page.on("request", (request) => /^(blob:)?http:..127.0.0.1:/.test(request.url()) || troubles.push(request.url()));
  const own = {
    troubles: () => troubles.splice(0),
    cookies: () => page.context().cookies(),
    keys: (key) => page.keyboard.press(key),
    async download(selector, path) {
      const [saved] = await Promise.all([page.waitForEvent("download"), page.click(selector)]);
      await saved.saveAs(path);
      return saved.suggestedFilename();
    },
    async violations() {
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate("axe.run()");
      return violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`));
    },
  };

  for await (const line of readline.createInterface({ input: process.stdin })) {
    const [number, method, given] = JSON.parse(line);
    try {
      const value = await (own[method] ?? page[method]).apply(page, given);
      console.log(`answer ${number} ${JSON.stringify({ value: own[method] || method === "evaluate" ? value : null })}`);
    } catch (error) {
      const shown = await page.innerText("body").catch(() => "");
      console.log(`answer ${number} ${JSON.stringify({ error: `${error.message}\nThe page shows:\n${shown}` })}`);
    }
  }
  await browser.close();
}

main();
