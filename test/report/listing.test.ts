import { expect, it } from 'vitest';
import { renderColumns, renderLong } from '../../src/report/listing.ts';

const units = (...paths) => paths.map((path) => ({ type: 'unit', path, dependencies: ['vpc'] }));

it('aligns names by their width on the screen', () => {
  expect(renderColumns(units('本番環境', 'a', 'dev', 'b'), 20)).toBe(
    '本番環境  a         \ndev       b         \n',
  );
  expect(renderLong(units('本番環境', 'dev'), true)).toBe(
    'Type  Path      Dependencies\nunit  本番環境  vpc\nunit  dev       vpc\n',
  );
});
