/** ECharts options. Every mark carries the filter that a click on it applies. */

import type { EChartsCoreOption } from 'echarts/core';

import { Group, Mark, Params } from './api';
import { toneOf } from './badges';
import { inOrder, stepWord } from './steps';

export type Measure = 'fix_rate' | 'acceptance' | 'seconds' | 'dollars';

const percent = (value: number) => `${Math.round(value * 100)}%`;
const digits = (value: number) => value.toLocaleString('en', { maximumSignificantDigits: 3 });

export const FORMATS: Record<Measure, (value: number) => string> = {
  fix_rate: percent,
  acceptance: percent,
  seconds: value => `${digits(value)} s`,
  dollars: value => `$${digits(value)}`,
};

interface Hovered {
  data: { tip: string; title: string };
}

function colour(name: string): string {
  return getComputedStyle(document.body).getPropertyValue(`--${name}`);
}

function traces(count: number): string {
  return `${count.toLocaleString()} ${count === 1 ? 'trace' : 'traces'}`;
}

function period({ since, until }: Params): string | undefined {
  return since === until ? since : `${since} to ${until}`;
}

function frame(): EChartsCoreOption {
  return {
    animation: false,
    textStyle: { fontFamily: getComputedStyle(document.body).fontFamily },
    grid: { left: 4, right: 28, top: 20, bottom: 28 },
    // Names come from users and kernels, so a tip is drawn as text and never as HTML.
    tooltip: { renderMode: 'richText', confine: true, formatter: (at: Hovered) => at.data.tip },
  };
}

function axis(type: 'value' | 'category', label: object = {}, more: object = {}): object {
  const line = { lineStyle: { color: colour('line') } };
  const axisLabel = { color: colour('quiet'), ...label };
  return { type, axisLabel, axisLine: line, splitLine: line, axisTick: { show: false }, ...more };
}

export function measured(groups: Group[], measure: Measure, dated: boolean): EChartsCoreOption {
  const format = FORMATS[measure];
  const data = groups.map(({ name, filter, count, [measure]: value }) => ({
    value,
    filter,
    tip: `${period(filter) ?? name}\n${format(value ?? 0)}, ${traces(count)}`,
  }));
  const width = 380 / groups.length;
  const names = dated ? {} : { interval: 0, width, overflow: 'truncate' };
  const label = { show: groups.length <= 8, position: 'top', color: colour('text') };
  return {
    ...frame(),
    xAxis: axis('category', names, { data: groups.map(group => group.name) }),
    yAxis: axis(
      'value',
      { formatter: format },
      format === percent ? { max: 1, interval: 0.25 } : { splitNumber: 4 },
    ),
    series: {
      type: 'bar',
      data,
      barMaxWidth: 56,
      barMinHeight: 2,
      color: colour('bar'),
      label: { ...label, formatter: (at: { value: number }) => format(at.value) },
    },
  };
}

export function ranked(marks: Mark[], width: number): EChartsCoreOption {
  const names = { data: marks.map(mark => mark.names[0]), inverse: true };
  return {
    ...frame(),
    xAxis: axis('value', {}, { show: false }),
    yAxis: axis('category', { width, overflow: 'truncate', color: colour('text') }, names),
    series: {
      type: 'bar',
      data: marks.map(({ names, filter, count }) => ({
        value: count,
        filter,
        tip: `${names[0]}\n${traces(count)}`,
      })),
      barMaxWidth: 20,
      color: colour('bar'),
      label: { show: true, position: 'right', color: colour('text') },
    },
  };
}

export function matrix(marks: Mark[]): EChartsCoreOption {
  const [rows, columns] = [0, 1].map(side => inOrder(marks.map(mark => mark.names[side])));
  const most = Math.max(...marks.map(mark => mark.count));
  const titled = (name: string, steps: string[]) => ({
    data: steps.map(stepWord),
    name,
    nameLocation: 'middle',
    nameGap: 30,
    nameTextStyle: { color: colour('text') },
  });
  return {
    ...frame(),
    xAxis: axis('category', { interval: 0 }, titled('First failed step', columns)),
    yAxis: axis('category', {}, { ...titled('Last good step', rows), inverse: true }),
    visualMap: { show: false, min: 0, max: most, inRange: { color: ['#e3ecfb', '#1d4fa8'] } },
    series: {
      type: 'heatmap',
      itemStyle: { borderColor: colour('paper'), borderWidth: 3 },
      data: marks.map(({ names: [good, failed], filter, count }) => ({
        value: [columns.indexOf(failed), rows.indexOf(good), count],
        filter,
        label: { show: true, color: count > most / 2 ? '#fff' : '#14213a' },
        tip: `Last good: ${stepWord(good)}\nFailed: ${stepWord(failed)}\n${traces(count)}`,
      })),
    },
  };
}

export function flow(marks: Mark[]): EChartsCoreOption {
  const nodes = new Map<string, object>();
  const links = marks.map(({ names, filter, count }) => {
    const [source, target] = Object.entries(filter).map(([field, title]) => {
      const name = `${field}:${title}`;
      const tone = field === 'verdict' || field === 'outcome' ? toneOf(title) : 'bar';
      const itemStyle = { color: colour(tone === 'plain' ? 'quiet' : tone) };
      nodes.set(name, { name, title, tip: title, filter: { [field]: title }, itemStyle });
      return name;
    });
    return { source, target, value: count, filter, tip: `${names.join(' → ')}\n${traces(count)}` };
  });
  return {
    ...frame(),
    series: {
      type: 'sankey',
      data: [...nodes.values()],
      links,
      ...{ left: 4, right: 130, top: 8, bottom: 14, nodeWidth: 12, nodeGap: 12, draggable: false },
      label: {
        color: colour('text'),
        textBorderWidth: 0,
        width: 125,
        overflow: 'truncate',
        formatter: (at: Hovered) => at.data.title,
      },
      lineStyle: { color: 'target', opacity: 0.25 },
      emphasis: { lineStyle: { opacity: 0.55 } },
    },
  };
}
