import { pathToFileURL } from 'node:url';
import { marked } from 'marked';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { describeWith, programPath } from '../../support/index.ts';
import { estate, replace, report } from './run.ts';

describe('the summary', () => {
  test('opens with what is destroyed, what caused changes, and what is not exact', async () => {
    expect((await report(estate(1))).stderr.split('\nUnit ')[0]).toBe(`
Replaces and destroys (1)
  env-0/vpc  replace  aws_vpc.main (forced by cidr_block)

Changes that come from upstream (1)
  env-0/db  from  output id of env-0/vpc (in input "vpc_id"; known after apply)

Plans that are not exact (1)
  env-0/app  deferred  count is not known (waits for env-0/db)
`);
  });

  test('names the upstream units beside a replacement', async () => {
    const causes = ['id', 'cidr'].map((output) => ({ unit: 'vpc', output, known: true, places: [] }));
    const { stderr } = await report([{ name: 'db', plan: { causes, resources: [replace('a.b')] } }], {
      summaryFile: [],
    });
    expect(stderr).toContain('db  replace  a.b (forced by cidr_block; upstream: vpc)\n');
  });

  test('has them as entries in a log for programs', async () => {
    const { stderr } = await report(estate(1), { logFormat: 'json', logLevel: 'info' });
    const messages = stderr
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).msg);
    expect(messages).toContain('env-0/vpc: replace aws_vpc.main (forced by cidr_block)');
  });

  test("hides a unit's secrets in its dependents, in keys and in errors, and no more than that", async () => {
    const lines = [
      '  # a.b["hunter2"] must be replaced',
      '      + url  = "db://hunter2@host/hunter23"',
      '      + pin  = 42',
      '      + size = 420',
      '      + json = "{\\"a\\":\\"x\\u003cy-secret\\"}"',
      '      + data = "aHVudGVyMg=="',
    ];
    const box = await report([
      {
        name: 'db',
        secrets: ['hunter2', '42', '{"inner":"x<y-secret"}'],
        error: { summary: 'No', detail: 'var.key is "hunter2"' },
      },
      { name: 'app', needs: ['db'], lines, plan: { resources: [replace('a.b["hunter2"]')] } },
    ]);
    expect(JSON.parse(box.read('s.json')).units[0].plan.text.split('\n')).toEqual([
      '  # a.b["(sensitive)"] must be replaced',
      '      + url  = "db://(sensitive)@host/hunter23"',
      '      + pin  = (sensitive)',
      '      + size = 420',
      '      + json = "{\\"a\\":\\"(sensitive)\\"}"',
      '      + data = "(sensitive)"',
    ]);
    for (const file of ['s.json', 's.md', 's.html']) expect(box.read(file)).not.toMatch(/hunter2\b/);
  });

  test('never counts an approximate plan among those with no changes', async () => {
    const plan = { accuracy: 'approximate', reason: 'it was planned with mock_outputs' };
    const box = await report([{ name: 'app', plan }, { name: 'vpc' }]);
    expect(box.stderr).toContain('0 destroy. Plans: 1 approximate.');
    expect(box.read('s.md')).toMatch(/\| `app` \| approximate \|[^]*1 unit with no changes/);
    expect(box.read('s.html')).toContain('<span class="chip">approximate</span> <code>app</code>');
  });

  test("colours a plan by its signs, and not by the dashes of a heredoc's text", async () => {
    const lines = [
      '  # a.b will be updated in-place',
      '  ~ resource "a" "b" {',
      '      ~ yaml = <<-EOT',
      '            - kept',
      '          + - added',
      '        EOT',
      '      - gone = 1 -> null',
    ];
    const markdown = (await report([{ name: 'app', lines }])).read('s.md');
    const shown = markdown.split('```diff\n')[1].split('\n').slice(0, lines.length);
    expect(shown).toEqual([
      '  # a.b will be updated in-place',
      '!   resource "a" "b" {',
      '!       yaml = <<-EOT',
      '            - kept',
      '+           - added',
      '        EOT',
      '-       gone = 1 -> null',
    ]);
  });

  test.each([
    ['tofu plan', 'Retrying\nError: No such bucket\n\n  on main.tf line 1', 'tofu plan: No such bucket'],
    ['tofu plan', 'Error: Wrong password swordfish99', 'tofu plan: Wrong password (sensitive)'],
    ['The hook', 'no network\nat all', 'The hook: no network'],
    ['The hook', undefined, 'The hook failed with exit code 1'],
  ])('gives the cause in the row of a unit where %s says %j', async (program, detail, cause) => {
    const error = { summary: `${program} failed with exit code 1`, detail };
    const markdown = (await report([{ name: 'app', error, secrets: ['swordfish99'] }])).read('s.md');
    expect(markdown).toContain(`| \`app\` | failed: ${cause} |`);
    expect(markdown).not.toContain('swordfish99');
  });

  test.each([3, 75, 1500])(
    'in Markdown fits a comment with %i environments, and gives up plans before destroys',
    async (size) => {
      const markdown = (await report(estate(size), { summaryFile: ['s.md'], summaryDisable: true })).read(
        's.md',
      );
      expect(Buffer.byteLength(markdown)).toBeLessThanOrEqual(65_000);
      expect(markdown.match(/\*\*replace\*\*/g)).toHaveLength(size / 3);
      expect(markdown.includes('left out')).toBe(size > 3);
      expect(markdown.split('<details').length).toBe(markdown.split('</details>').length);
    },
  );
});

describeWith(['chromium'], 'summary files in a browser', () => {
  let browser;
  beforeAll(async () => {
    const { chromium } = await import('playwright-core');
    browser = await chromium.launch({
      executablePath: programPath('chromium'),
      args: ['--disable-gpu', '--disable-quic'],
    });
  });
  afterAll(() => browser?.close());

  async function open(box) {
    const page = await browser.newPage({ offline: true });
    page.setDefaultTimeout(0);
    const complaints = [];
    const url = pathToFileURL(box.path('s.html')).href;
    page.on('pageerror', (error) => complaints.push(error.message));
    page.on('console', (message) => complaints.push(message.text()));
    page.on('request', (request) => request.url() === url || complaints.push(request.url()));
    await page.goto(url);
    return { page, complaints };
  }

  test.each([12, 300])(
    'the page draws %i units, filters them, and opens a plan from the graph',
    async (size) => {
      const { page, complaints } = await open(await report(estate(size / 4)));
      const shown = () =>
        Promise.all(
          ['#graph .box:last-child a:not(.filtered)', 'details:visible', '.lane:visible'].map((selector) =>
            page.locator(selector).count(),
          ),
        );
      expect(await shown()).toEqual([size, size, size]);
      // A large run also gets a picture of only the units that need a look.
      const pictures = await page.$$eval('#graph svg', (all) =>
        all.map((svg) => svg.querySelectorAll('a').length),
      );
      expect(pictures).toEqual(size === 12 ? [12] : [100, 300]);
      const fills = await page.$$eval('#graph a', (links) =>
        links.map((link) => [link.dataset.status, getComputedStyle(link.querySelector('rect')).fill]),
      );
      expect(new Set(new Map(fills).values()).size).toBe(5);
      expect(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth)).toBe(true);

      await page.getByRole('searchbox').fill('AWS_DB');
      expect(await shown()).toEqual([size / 12, size / 12, size / 12]);
      await page.getByRole('checkbox', { name: 'failed' }).check();
      expect(await page.locator('output').textContent()).toBe(`0 of ${size} units`);

      await page.locator('#graph a', { hasText: 'env-0/vpc' }).first().click();
      expect(await page.locator('details:target pre').innerText()).toContain('aws_vpc.main must be replaced');
      expect(await page.locator('details:target pre').isVisible()).toBe(true);
      expect(complaints).toEqual([]);
    },
  );

  test('names and plans that look like markup stay text, on the page and in Markdown', async () => {
    const name = '`a\\|b` <i>"名前" *x* @team &amp; [l](u)';
    const address = 'a.b["</details><b>``x</b>"]';
    const lines = [`  # ${address} must be replaced`, '  ````', '  </pre></script><b>bold</b>'];
    const box = await report([{ name, lines, plan: { resources: [replace(address)] } }]);
    const { page, complaints } = await open(box);
    const texts = (selector) => page.locator(selector).allTextContents();
    expect(await texts('svg text, td a, summary code, .name')).toEqual([name, name, name, name]);
    expect(await texts('td code, pre, b')).toEqual([address, lines.join('\n')]);
    expect(complaints).toEqual([]);

    const comment = await browser.newPage({ offline: true });
    await comment.setContent(marked.parse(box.read('s.md'), { async: false }));
    expect(
      await comment
        .locator('li code, td:first-child, summary code:first-child, pre, b, i, em, a')
        .allTextContents(),
    ).toEqual([name, address, 'cidr_block', name, name, `${lines.join('\n')}\n`]);
  });
});
