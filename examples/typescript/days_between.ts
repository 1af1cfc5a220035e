interface Args {
  from: string;
  to: string;
}

const DAY_MS = 24 * 60 * 60 * 1000;

export default function daysBetween({ from, to }: Args): { days: number; weekdays: number } {
  const start = new Date(from);
  const days = (Date.parse(to) - start.getTime()) / DAY_MS;
  if (days < 0) throw new Error(`${to} comes before ${from}.`);

  let weekdays = Math.floor(days / 7) * 5;
  for (let day = 0; day < days % 7; day++) {
    if (![0, 6].includes((start.getUTCDay() + day) % 7)) weekdays++;
  }
  return { days, weekdays };
}
