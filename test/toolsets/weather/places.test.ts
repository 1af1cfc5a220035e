import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { ToolError } from '../../../src/core/errors.js';
import { parseCoordinates } from '../../../src/toolsets/weather/places/coordinates.js';
import { findPlace } from '../../../src/toolsets/weather/places/find.js';
import { placesByName } from '../../../src/toolsets/weather/places/generated/table.js';
import { isArea } from '../../../src/toolsets/weather/places/place.js';
import { placeLabel, placesNamed } from '../../../src/toolsets/weather/places/table.js';
import { parseOpenMeteoHits } from '../../../src/toolsets/weather/providers/open-meteo-replies.js';

/** `hits` are `[name, region, country, population, more]`, which the geocoder gives for any name. */
function find(typed, hits = []) {
  const results = hits.map(([name, admin1, country_code, population, more]) => ({
    ...{ name, admin1, country_code, population, latitude: 1, longitude: 1 },
    ...more,
  }));
  return findPlace(typed, { search: async () => parseOpenMeteoHits({ results }) });
}
const label = async (typed, hits) => placeLabel((await find(typed, hits)).place);
const refusal = (typed, hits) => label(typed, hits).catch((error) => `refused: ${error.explanation}`);
const pairs = (groups) => Object.entries(groups).flatMap(([meant, typed]) => typed.map((each) => [each, meant]));

describe('the table', () => {
  test.each(
    pairs({
      'Denpasar, Bali, Indonesia': ['Bali', 'bali, indonesia'],
      'Yogyakarta, Indonesia': ['Jogja'],
      'Zürich, Switzerland': ['Zurich', 'Zürich, Switzerland'],
      'Saint-Pierre, Réunion': ['Saint-Pierre, Reunion'],
      'Chalco, México, Mexico': ['Chalco'],
      'Hanoi, Vietnam': ['Hà Nội', 'Hà Nội'.normalize('NFD'), 'hanoi'],
      'Tokyo, Japan': ['東京', '東京、日本', 'Ｔｏｋｙｏ'],
      'Beijing, China': ['北京', '北京市', 'Peking'],
      'Kyoto, Japan': ['京都'],
      'Seoul, South Korea': ['서울', 'Seoul, Korea'],
      'Moscow, Russia': ['москва', 'Москва, Россия'],
      'Cairo, Egypt': ['القاهرة'],
      'Istanbul, Türkiye': ['İstanbul', 'Istanbul, Turkey'],
      'Munich, Bavaria, Germany': ['München', 'Muenchen', 'Munich, Bayern', 'Munich, DE'],
      'Paris, Île-de-France, France': [
        '  PARIS ',
        'Paris France',
        'Paris, FRA',
        'Paris (FRA)',
        'Paris 75001',
        '75001 Paris',
      ],
      'Paris, Texas, United States': ['Paris, Texas', 'paris tx', 'Paris (Texas)', 'Paris, TX, USA'],
      'Springfield, Illinois, United States': ['Springfield, IL', 'Springfield, Ill.', 'Springfield IL 62701'],
      'Washington, District of Columbia, United States': ['Washington DC', 'Washington, D.C.', 'DC'],
      'London, England, United Kingdom': ['London, UK', 'London, U.K.', 'London England'],
      'London, Ontario, Canada': ['London, ON', 'London, CA'],
      'Portland, Maine, United States': ['Portland, ME'],
      'Athens, Georgia, United States': ['Athens, GA', 'Athens, Georgia'],
      'Tbilisi, Georgia': ['Tbilisi, Georgia'],
      'Richmond, California, United States': ['Richmond, CA'],
      'Ontario, California, United States': ['Ontario, CA'],
      'Columbus, Indiana, United States': ['Columbus, IN'],
      'Delhi, India': ['Delhi, IN'],
      'Newark, Delaware, United States': ['Newark, DE'],
      'Perth, Western Australia, Australia': ['Perth, WA'],
      'Charleston, West Virginia, United States': ['Charleston West Virginia'],
      'St. Louis, Missouri, United States': ['Saint Louis', 'st louis'],
      'San José, Costa Rica': ['San José'],
      'San Jose, California, United States': ['San Jose', 'San José, CA'],
      'Valencia, Spain': ['Valencia'],
      'Las Palmas de Gran Canaria, Canary Islands, Spain': ['Las Palmas'],
      'Baoding, Hebei, China': ['Baoding Hebei'],
      'Hong Kong': ['Hong Kong, China', '香港', 'HK'],
      'Princeton, New Jersey, United States': ['Princeton', 'Princeton, NJ'],
      'Princeton, Florida, United States': ['Princeton, FL'],
      'Maidstone, England, United Kingdom': ['Kent', 'Kent, UK'],
      'Kent, Washington, United States': ['Kent, WA'],
      Singapore: ['Singapore', 'SG'],
      'John F Kennedy International Airport (JFK), New York, United States': ['JFK', 'jfk', 'jfk airport'],
      'Frankfurt Airport (FRA), Hesse, Germany': ['FRA'],
      'Manchester Airport (MAN), England, United Kingdom': ['MAN'],
      'London Heathrow Airport (LHR), England, United Kingdom': ['Heathrow', 'Heathrow Airport', 'LHR'],
      'St. Moritz, Grisons, Switzerland': ['St Moritz', 'Sankt Moritz'],
      'Surrey, England, United Kingdom': ['Surrey', 'Surrey, UK'],
      'Surrey, British Columbia, Canada': ['Surrey, BC'],
      'Brooklyn, New York, United States': ['Brooklyn, NYC', 'Brooklyn NY 11201'],
      'Milan, Lombardy, Italy': ['Milano, MI', '20121 Milano (MI)'],
      'Milan, Michigan, United States': ['Milan, MI'],
      'Palma, Balearic Islands, Spain': ['Palma, Mallorca'],
      'Sydney, New South Wales, Australia': ['Sydney NSW 2000'],
      'Toronto, Ontario, Canada': ['Toronto, ON M5V 2T6'],
      'Shenzhen, Guangdong, China': ['深圳, 广东', '深圳，广东省'],
      'Chicago, Illinois, United States': ['233 S Wacker Dr, Chicago, IL 60606', '1060 W Addison St, Chicago'],
      'São Paulo, Brazil': ['Av. Paulista 1578, São Paulo - SP, 01310-200'],
      'Lisbon, Portugal': ['Rua Augusta 24, 1100-053 Lisboa'],
      'Durban, KwaZulu-Natal, South Africa': ['Durban, KZN'],
      'Stratford-upon-Avon, England, United Kingdom': ['Stratford upon Avon'],
      'County Kerry, Munster, Ireland': ['Co. Kerry', 'County Kerry, Ireland'],
      'Cork, Munster, Ireland': ['County Cork', 'Co. Cork', 'County Cork, Ireland', 'Cork, County Cork'],
      'Castries, St. Lucia': ['Saint Lucia', 'St Lucia'],
      'Fort-de-France, Martinique': ['Martinique'],
      'Marin County, California, United States': ['Marin County'],
      'Avarua, Rarotonga, Cook Islands': ['Rarotonga'],
      'Menorca Airport (MAH), Balearic Islands, Spain': ['Menorca', 'Menorca, Spain'],
      'Oxford, England, United Kingdom': ['Oxford, Oxfordshire', 'Oxford OX1 2JD'],
    }),
  )('%j is %s', async (typed, meant) => {
    expect(await label(typed)).toBe(meant);
  });

  test.each([
    ['Springfield', 'Springfield, Missouri, United States'],
    ['Cabo', 'Cabo San Lucas, Baja California Sur, Mexico'],
    ['Westminster', 'City of Westminster, England, United Kingdom'],
    ['Surrey', 'Surrey, British Columbia, Canada'],
    ['FRA', 'France (country or territory)'],
    ['Man', 'Manchester Airport (MAN), England, United Kingdom'],
    ['Saint Lucia', 'Saint Lucia (region, Malta)'],
    ['Kent', 'Kent, Washington, United States'],
    ['Salem, IN', 'Salem, Indiana, United States'],
    ['Richmond, CA', 'Richmond, British Columbia, Canada'],
    ['Washington', 'Washington (region, United States)'],
  ])('%j names the runner-up %s', async (typed, other) => {
    expect((await find(typed)).alternatives).toContain(other);
  });

  test.each([
    'Venice',
    'Monterey',
    'Alessandria',
    'Kudus',
    'Paris, Germany',
    'Paris, Narnia',
    'Paris, Mallorca',
    '深圳, 四川',
    'Columbus, India',
    'Port Washington',
    'Menorca, Italy',
    '29 Palms, CA',
    'Witney OX28 6AA, Oxfordshire',
    '???',
  ])('it has no answer for %j', async (typed) => {
    expect(await refusal(typed)).toContain('refused: No place was found');
  });

  test.each(
    pairs({
      '"Tbilisi, Georgia" or "Atlanta, Georgia, United States"': ['Georgia'],
      '"Austin, Texas, United States"': ['Texas', 'TX', 'Texas, USA'],
      '"Olympia, Washington, United States"': ['Washington State'],
      '"London, England, United Kingdom"': ['England'],
      '"Washington, United States"': ['USA'],
      '"Tokyo, Japan"': ['Japan', '日本'],
      '"Kingston, Jamaica"': ['Jamaica'],
      '"Ottawa, Canada" or "Sacramento, California, United States"': ['CA'],
    }),
  )('%j is too wide, and %s is offered', async (typed, offer) => {
    expect(await refusal(typed)).toContain(`too wide to have one weather. Name a city, such as ${offer}`);
  });

  test.each(
    `Antrim Armagh Carlow Cavan Clare Cork Derry Donegal Down Dublin Fermanagh Galway Kerry Kildare Kilkenny Laois Leitrim
    Limerick Longford Louth Mayo Meath Monaghan Offaly Roscommon Sligo Tipperary Tyrone Waterford Westmeath Wexford
    Wicklow`.split(/\s+/),
  )('a town stands for County %s', async (name) => {
    expect((await find(`County ${name}`)).note).toContain(`stands for County ${name}.`);
  });

  test('the label of each place, typed back, means a place with that label', async () => {
    const keys = placesByName.match(/^[a-z]+(?=\t)/gm);
    const towns = keys.filter((_, index) => index % 8 === 0).flatMap(placesNamed);
    const labels = [...new Set(towns.filter((found) => !isArea(found)).map(placeLabel))];
    const wrong = [];
    for (const typed of labels) {
      const answer = await refusal(typed);
      // A small namesake may be left to the geocoder.
      if (answer !== typed && !answer.includes('No place was found')) wrong.push(`${typed}: ${answer}`);
    }
    expect(labels.length).toBeGreaterThan(2000);
    expect(wrong).toEqual([]);
  });
});

describe("the geocoder's hits", () => {
  const dayton = ['Dayton', 'Ohio', 'US', 135_000];
  const venices = [
    dayton,
    ['Venice', 'Florida', 'US', 22_000, { admin2: 'Sarasota' }],
    ['Venice', 'Veneto', 'IT', 51_000],
  ];

  test.each([
    ['Venice', 'Venice, Veneto, Italy'],
    ['Venice FL', 'Venice, Florida, United States'],
    ['Venice, Sarasota County', 'Venice, Florida, United States'],
    ['Venice, Spain', 'refused: No place was found for "Venice, Spain". Did you mean'],
    ['Venice, Ohio', 'refused: No place was found'],
    ['Venic', 'refused: No place was found'],
  ])('%j among the Venices gives %s', async (typed, answer) => {
    expect(await refusal(typed, venices)).toContain(answer);
  });

  test.each([
    [18_000, 'Ohio'],
    [25_000, 'Texas'],
  ])("the geocoder's first of 10,000 against a namesake of %d gives the one in %s", async (population, region) => {
    const hits = [
      ['Millbrook Falls', 'Ohio', 'US', 10_000],
      ['Millbrook Falls', 'Texas', 'US', population],
    ];
    const { place, alternatives } = await find('Millbrook Falls', hits);
    expect([place.region, alternatives.length]).toEqual([region, 1]);
  });

  test('a match by another name says so', async () => {
    const { place, note } = await find('Venezia', [['Venice', 'Veneto', 'IT', 51_000]]);
    expect([place.name, note]).toEqual(['Venice', expect.stringContaining('not its own name')]);
  });

  test("a hamlet's own name against a city's alias is put to the caller", async () => {
    expect(
      await refusal('Venezia', [
        ['Venezia', 'Bahia', 'BR'],
        ['Venice', 'Veneto', 'IT', 51_000],
      ]),
    ).toBe('refused: "Venezia" is ambiguous. Ask for "Venice, Veneto, Italy" or "Venezia, Bahia, Brazil".');
  });

  test('a postal code must match whole, and in one country', async () => {
    const hits = [
      ['Addison', 'Texas', 'US', 15_000, { postcodes: ['75001'] }],
      ['Paris', 'Île-de-France', 'FR', 2e6, { postcodes: ['75001', '75020'] }],
    ];
    expect(await label('75020', hits)).toMatch(/^Paris/);
    expect(await label('75001, US', hits)).toMatch(/^Addison/);
    expect(await refusal('75001', hits)).toContain('ambiguous');
    expect(await refusal('7500', hits)).toContain('No place was found');
  });

  test('a high peak wins over a hamlet, and a hill does not', async () => {
    const hits = (elevation) => [
      ['Everest', 'Kansas', 'US', 280],
      ['Mount Everest', undefined, 'NP', undefined, { feature_code: 'MT', elevation }],
    ];
    expect(await find('Everest', hits(8848))).toMatchObject({
      place: { name: 'Mount Everest' },
      alternatives: ['Everest, Kansas, United States'],
    });
    expect(await label('Everest', hits(9999))).toMatch(/Kansas/);
  });

  test('"Mt" asks the geocoder for the peak, which wins over a town named after it', async () => {
    const results = [
      { name: 'Mount Rainier', admin1: 'Maryland', population: 8475 },
      { name: 'Mount Rainier', admin1: 'Washington', feature_code: 'MT', elevation: 4392 },
    ].map((hit) => ({ ...hit, country_code: 'US', latitude: 1, longitude: 1 }));
    const search = async ({ name }) => parseOpenMeteoHits(name === 'Mount Rainier' ? { results } : {});
    expect(await findPlace('Mt. Rainier', { search })).toMatchObject({
      place: { region: 'Washington' },
      alternatives: ['Mount Rainier, Maryland, United States'],
    });
  });

  test('a hit with an unlike name neither blocks a town nor rivals its first words', async () => {
    const vails = [
      ['Wellington', undefined, 'NZ', 380_000],
      ['Vail', 'Colorado', 'US', 5400],
    ];
    expect(await label('Vail', vails)).toBe('Vail, Colorado, United States');
    const antons = [
      ['San Antonio de Palé', undefined, 'GQ', 4400],
      ['St Anton am Arlberg', 'Tyrol', 'AT', 1800],
    ];
    expect(await label('St Anton', antons)).toMatch(/Arlberg/);
  });

  test("an island's airport wins over a distant inexact match, and not over the island", async () => {
    expect(await find('Sylt', [['Sylhet', undefined, 'BD', 237_000]])).toMatchObject({
      place: { name: 'Westerland Sylt Airport (GWT)' },
      alternatives: ['Sylhet, Bangladesh'],
      note: 'This airport stands for "Sylt".',
    });
    expect(await label('Sylt', [['Sylt', undefined, 'DE', 0, { feature_code: 'ISL' }]])).toBe('Sylt, Germany');
  });

  test('a code in capitals is the airport, and otherwise the airport is offered', async () => {
    const hits = [['Lax', 'Valais', 'CH', 300]];
    expect(await label('LAX', hits)).toMatch(/^Los Angeles International/);
    expect((await find('Lax', hits)).alternatives).toEqual([expect.stringContaining('(LAX)')]);
  });

  test('a region that the geocoder translated is still matched', async () => {
    const hakone = (region) => [['箱根', region, 'JP', 10_000, { latitude: 35.2, longitude: 139.03 }]];
    for (const region of ['神奈川県', 'Канагава']) {
      expect(await label('箱根, Kanagawa', hakone(region))).toMatch(/^箱根/);
      expect(await refusal('箱根, Hokkaido', hakone(region))).toContain('No place was found');
    }
  });

  test('a county is matched by nearness where the geocoder names none', async () => {
    const hits = [['Witney', 'England', 'GB', undefined, { latitude: 51.78, longitude: -1.49 }]];
    expect(await label('Witney, Oxfordshire', hits)).toMatch(/^Witney/);
    expect(await refusal('Witney, Lincolnshire', hits)).toContain('No place was found');
  });

  test("an Italian province's code is tried after the country's", async () => {
    expect(await label('Siena, SI', [['Siena', 'Tuscany', 'IT', 50_000]])).toBe('Siena, Tuscany, Italy');
  });

  test('a continent is too wide', async () => {
    const hits = [
      ['Asia', undefined, undefined, 4e9, { feature_code: 'CONT' }],
      ['Asia', 'Lima', 'PE', 4000],
    ];
    expect(await refusal('Asia', hits)).toContain('too wide');
  });
});

test.each(['near me', 'Current location'])('%j asks for a town', async (typed) => {
  expect(await refusal(typed)).toContain('Ask them for their town');
});

describe('coordinates', () => {
  test.each([
    ...['-6.2, 106.8', '-6.2 106.8', '(−6.2,106.8)', '-6,2; 106,8', 'geo:-6.2,106.8', 'lat -6.2 lon 106.8'],
    ...[
      'longitude=106.8 latitude=-6.2',
      '6.2° S, 106.8° E',
      'S6.2 E106.8',
      '106.8E 6.2S',
      `6°12'S 106°48'E`,
      '6º12′0″S 106º48′0″E',
    ],
  ])('%j is -6.2, 106.8', (typed) => {
    expect(parseCoordinates(typed)).toMatchObject({ latitude: -6.2, longitude: 106.8 });
  });

  test.each(['106.8, -6.2', '0, 181', '6N 7S', '-6N 7E', `6°61'N 7°E`])('%j is refused', (typed) => {
    expect(() => parseCoordinates(typed)).toThrow('no point on Earth');
  });

  test.each(['114 55', '100-0001', '10001', '1,2,3'])('%j is not taken for a point', (typed) => {
    expect(parseCoordinates(typed)).toBeUndefined();
  });

  test('any point reads back, with signs or with compass letters', () => {
    const degrees = (most) => fc.integer({ min: -most * 1e4, max: most * 1e4 }).map((value) => value / 1e4);
    const lettered = (value, letters) => `${Math.abs(value)}°${letters[Number(value < 0)]}`;
    const property = fc.property(degrees(90), degrees(180), (latitude, longitude) => {
      for (const typed of [`${latitude}, ${longitude}`, `${lettered(longitude, 'EW')} ${lettered(latitude, 'NS')}`]) {
        expect(parseCoordinates(typed)).toMatchObject({ latitude, longitude });
      }
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

test.each([
  ['Guadeloupe', 'Basse-Terre'],
  ['Réunion', 'Saint-Denis'],
])('%s, which is its own only region, is named once', async (territory, town) => {
  expect(await refusal(territory)).toContain(
    `refused: ${territory} (country or territory) is too wide to have one weather. Name a city, such as "${town}, ${territory}".`,
  );
});

test('any text gives a place or an explained refusal', async () => {
  const piece = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 3 }),
    fc.constantFrom('Paris', ' IN', ',', ' ', '-6.2', '°', '\t', '__proto__'),
  );
  const property = fc.asyncProperty(fc.array(piece), async (pieces) => {
    const outcome = await find(pieces.join('')).catch((error) => error);
    expect(outcome instanceof ToolError || Number.isFinite(outcome.place.latitude)).toBe(true);
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});
