const ROMAN = { m: 1000, cm: 900, d: 500, cd: 400, c: 100, xc: 90, l: 50, xl: 40, x: 10, ix: 9, v: 5, iv: 4, i: 1 };
/** Past this a label would grow with its number, so it is written in digits. */
const MAX_SPELLED = 3999;

const LATIN = 'abcdefghijklmnopqrstuvwxyz';
const RUSSIAN = 'абвгдежзиклмнопрстуфхцчшщыэюя';
const UNITS =
  'zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen'.split(
    ' ',
  );
const TENS = 'twenty thirty forty fifty sixty seventy eighty ninety'.split(' ');
const IRREGULAR_ORDINALS = new Map(
  Object.entries({
    one: 'first',
    two: 'second',
    three: 'third',
    five: 'fifth',
    eight: 'eighth',
    nine: 'ninth',
    twelve: 'twelfth',
  }),
);

type Numeral = (number: number) => string;

/** After z come aa, bb and so on. */
const repeating =
  (letters: string): Numeral =>
  (number) =>
    letters[(number - 1) % letters.length]!.repeat(Math.ceil(number / letters.length));
const listed =
  (signs: string): Numeral =>
  (number) =>
    signs[number - 1] ?? String(number);
const inDigits =
  (numberingSystem: string): Numeral =>
  (number) =>
    number.toLocaleString('en', { numberingSystem, useGrouping: false });
const upper =
  (numeral: Numeral): Numeral =>
  (number) =>
    numeral(number).toUpperCase();
const capitalised =
  (numeral: Numeral): Numeral =>
  (number) =>
    numeral(number).replace(/^./, (first) => first.toUpperCase());

/** By Word's name for the format. */
const NUMERALS = new Map<string, Numeral>(
  Object.entries({
    lowerLetter: repeating(LATIN),
    upperLetter: upper(repeating(LATIN)),
    lowerRoman: roman,
    upperRoman: upper(roman),
    ordinal: (number: number) => number + (/(first|second|third)$/.exec(ordinalWords(number))?.[0].slice(-2) ?? 'th'),
    cardinalText: capitalised(words),
    ordinalText: capitalised(ordinalWords),
    chicago: repeating('*†‡§'),
    russianLower: repeating(RUSSIAN),
    russianUpper: upper(repeating(RUSSIAN)),
    decimalEnclosedCircle: listed('①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳'),
    decimalEnclosedCircleChinese: listed('①②③④⑤⑥⑦⑧⑨⑩'),
    decimalEnclosedParen: (number: number) => `(${number})`,
    decimalEnclosedFullstop: (number: number) => `${number}.`,
    decimalFullWidth: inDigits('fullwide'),
    hindiNumbers: inDigits('deva'),
    thaiNumbers: inDigits('thai'),
    ideographDigital: inDigits('hanidec'),
    ideographTraditional: listed('甲乙丙丁戊己庚辛壬癸'),
    chineseCounting: han,
    chineseCountingThousand: han,
    japaneseCounting: han,
    taiwaneseCounting: han,
    taiwaneseCountingThousand: han,
    aiueoFullWidth: listed('アイウエオカキクケコサシスセソタチツテトナニヌネノ'),
    irohaFullWidth: listed('イロハニホヘトチリヌルヲワカヨタレソツネナラム'),
    ganada: listed('가나다라마바사아자차카타파하'),
    hebrew1: listed('אבגדהוזחטי'),
    hebrew2: listed('אבגדהוזחטיכלמנסעפצקרשת'),
    arabicAlpha: listed('أبتثجحخدذرزسشصضطظعغفقكلمنهوي'),
    arabicAbjad: listed('أبجدهوزحطيكلمنسعفصقرشتثخذضظغ'),
  }),
);

const FORMATS_BY_ONE = new Map(
  Object.entries({ a: 'lowerLetter', A: 'upperLetter', i: 'lowerRoman', I: 'upperRoman' }),
);

/** The number of a list item or a note. In a format that is not known here it is written in digits. */
export function formatNumeral(number: number, format: string): string {
  if (format === 'none' || format === 'bullet') return '';
  if (format === 'decimalZero') return String(number).padStart(2, '0');
  const canSpell = Number.isInteger(number) && number >= 1 && number <= MAX_SPELLED;
  return (canSpell && NUMERALS.get(format)?.(number)) || String(number);
}

/** For HTML, OpenDocument and PowerPoint, which name a format by how it writes 1: `a`, `I`, `01`. */
export function formatNumeralLike(number: number, one: string): string {
  return formatNumeral(number, one.startsWith('01') ? 'decimalZero' : (FORMATS_BY_ONE.get(one) ?? 'decimal'));
}

function roman(number: number): string {
  const [letters, worth] = Object.entries(ROMAN).find(([, worth]) => worth <= number) ?? [];
  return worth ? letters + roman(number - worth) : '';
}

function words(number: number): string {
  if (number < 20) return UNITS[number]!;
  if (number < 100) return TENS[Math.floor(number / 10) - 2] + (number % 10 ? `-${UNITS[number % 10]}` : '');
  const [size, name] = number < 1000 ? [100, 'hundred'] : [1000, 'thousand'];
  return `${words(Math.floor(number / size))} ${name}${number % size ? ` ${words(number % size)}` : ''}`;
}

function ordinalWords(number: number): string {
  return words(number).replace(/\w+$/, (last) => IRREGULAR_ORDINALS.get(last) ?? `${last.replace(/y$/, 'ie')}th`);
}

/** Chinese and Japanese count alike up to 99. */
function han(number: number): string {
  if (number > 99) return String(number);
  const digit = (value: number): string => '一二三四五六七八九'[value - 1] ?? '';
  return (number >= 20 ? digit(Math.floor(number / 10)) : '') + (number >= 10 ? '十' : '') + digit(number % 10);
}
