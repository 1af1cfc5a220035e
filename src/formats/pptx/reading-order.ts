/** A start and a length, along one axis. */
type Extent = [start: number, length: number];

export interface Box {
  x: Extent;
  y: Extent;
}

/** The share of a box's size, at each edge, that may overlap a neighbour. Text seldom fills its box. */
const MARGIN = 0.1;
const MAX_CUTS = 16;

/**
 * Orders shapes as a person reads them, by recursive XY-cut: top to bottom, and left to right. Columns of a heading and
 * a body are read one by one, and a taller grid row by row. Shapes that overlap keep their order.
 */
export function inReadingOrder<Shape extends { box: Box }>(shapes: Shape[], cuts = 0): Shape[] {
  if (shapes.length < 2 || cuts === MAX_CUTS) return shapes;
  const [rows, columns] = [split(shapes, 'y'), split(shapes, 'x')];
  const groups = columns.length > 1 && rows.length <= 2 ? columns : rows;
  return groups.length === 1 ? shapes : groups.flatMap((group) => inReadingOrder(group, cuts + 1));
}

/** The groups that gaps along the axis keep apart, each in its original order. */
function split<Shape extends { box: Box }>(shapes: Shape[], axis: keyof Box): Shape[][] {
  const extents = shapes.map(
    (
      {
        box: {
          [axis]: [start, length],
        },
      },
      index,
    ) => ({
      index,
      from: start + length * MARGIN,
      to: start + length * (1 - MARGIN),
    }),
  );
  const groups: number[][] = [];
  let reach = -Infinity;
  for (const { index, from, to } of extents.sort((a, b) => a.from - b.from)) {
    if (from > reach || groups.length === 0) groups.push([]);
    groups.at(-1)!.push(index);
    reach = Math.max(reach, to);
  }
  return groups.map((group) => group.sort((a, b) => a - b).map((index) => shapes[index]!));
}
