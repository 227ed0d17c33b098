// Points on the elements whose box says little about where they can be hit: SVG shapes and an image map's areas.
import { attributeOf, boxOf, closest, rootNodeOf, selectAll, tagOf } from "./native";

const SHAPES = "path, line, polyline, polygon, circle, ellipse, rect";
const MAX_SHAPES = 5;
const STEPS = [0.5, 0.3, 0.7, 0.1, 0.9];

/** The images that an `area` is part of. */
export function imagesOf(area: Element): Element[] {
  const map = closest(area, "map");
  const name = map && (attributeOf(map, "name") ?? attributeOf(map, "id"));
  return name ? [...selectAll(rootNodeOf(area) as ParentNode, `img[usemap="#${CSS.escape(name)}"]`)] : [];
}

/** The box around an `area`, on its image. */
export function areaBox(area: Element, image: Element): DOMRect {
  const box = boxOf(image);
  const numbers = (attributeOf(area, "coords")?.match(/-?[\d.]+/g) ?? []).map(Number);
  if (numbers.length < 3) return box;
  const [x = 0, y = 0, radius = 0] = numbers;
  const corners = numbers.length === 3 ? [x - radius, y - radius, x + radius, y + radius] : numbers.slice(0, 2000);
  const [xs = [], ys = []] = [0, 1].map((axis) => corners.filter((_, index) => index % 2 === axis));
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return new DOMRect(box.x + left, box.y + top, Math.max(...xs) - left, Math.max(...ys) - top);
}

/** Points along the strokes of an SVG shape, or of the first few inside a group or link. */
export function* strokePoints(element: Element): Generator<DOMPoint> {
  if (!(element instanceof SVGElement) || tagOf(element) === "svg") return;
  for (const shape of [element, ...selectAll(element, SHAPES)].slice(0, MAX_SHAPES)) {
    const matrix = shape instanceof SVGGeometryElement && shape.checkVisibility() && shape.getScreenCTM();
    const length = matrix ? shape.getTotalLength() : 0;
    if (!matrix || length === 0) continue;
    for (const step of STEPS) yield DOMPoint.fromPoint(shape.getPointAtLength(length * step)).matrixTransform(matrix);
  }
}
