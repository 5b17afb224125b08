import { BarChart, HeatmapChart, SankeyChart } from 'echarts/charts';
import { GridComponent, TooltipComponent, VisualMapComponent } from 'echarts/components';
import * as echarts from 'echarts/core';
import { SVGRenderer } from 'echarts/renderers';
import React, { useEffect, useMemo, useRef, useState } from 'react';

import { Charts, Group, Mark, Params } from './api';
import { useDark, useFetched } from './hooks';
import { flow, FORMATS, matrix, Measure, measured, ranked } from './plots';
import { stepWord } from './steps';

echarts.use([BarChart, HeatmapChart, SankeyChart, SVGRenderer]);
echarts.use([GridComponent, TooltipComponent, VisualMapComponent]);

const MEASURES: [Measure, string, string][] = [
  [
    'fix_rate',
    'Fix rate',
    'Traces that ended with a fix that ran, or in an evaluation a right one',
  ],
  ['acceptance', 'Acceptance', 'Offered fixes that a person approved and did not undo'],
  ['seconds', 'Time', 'Median for one fix'],
  ['dollars', 'Cost', 'Mean for one fix, where the price is known'],
];
const GROUPINGS = {
  date: 'Over time',
  mode: 'By mode',
  model: 'By model',
  language: 'By language',
};

type Pick = (filter: Params) => void;

export function ChartsView(props: { path: string | null; revision: string; onPick: Pick }) {
  const { data, current, problem } = useFetched<Charts>(props.path, props.revision);
  const [grouping, setGrouping] = useState('date');
  const dark = useDark(); // Figures copy their colours from the page.
  const figures = useMemo(() => data && figuresOf(data, grouping), [data, grouping, dark]);
  if (!data?.total || !figures) {
    return (
      <p className="empty">{problem || (data ? 'There is nothing to chart.' : 'Counting…')}</p>
    );
  }
  return (
    <section className="charts" aria-label="Charts" aria-busy={!current}>
      <div className="groupings">
        {Object.entries(GROUPINGS).map(([name, title]) => (
          <button key={name} aria-pressed={name === grouping} onClick={() => setGrouping(name)}>
            {title}
          </button>
        ))}
        <span className="quiet">Click any bar, cell or band to list its traces.</span>
      </div>
      {figures.map(figure => (
        <FigureView key={figure.title} figure={figure} onPick={props.onPick} />
      ))}
    </section>
  );
}

interface Figure {
  title: string;
  about: string;
  overall?: string;
  option: echarts.EChartsCoreOption;
  height: number;
  wide?: boolean;
  /** The same numbers as a table, for the keyboard and for screen readers. */
  rows: { name: string; value: string; filter: Params }[];
  empty: string;
}

function figuresOf(charts: Charts, grouping: string): Figure[] {
  const groups = charts.groups[grouping];
  const counted = (marks: Mark[]) =>
    marks.map(({ names, count, filter }) => ({
      name: names.join(' → '),
      value: count.toLocaleString(),
      filter,
    }));
  const bars = (marks: Mark[], share: number) => ({
    option: ranked(marks, innerWidth * share),
    height: 50 + 28 * marks.length,
    rows: counted(marks),
  });
  const measures = MEASURES.map(([measure, title, about]) => {
    const text = (group: Group | null) =>
      group?.[measure] == null ? '' : FORMATS[measure](group[measure]);
    return {
      title,
      about,
      overall: text(charts.total),
      option: measured(groups, measure, grouping === 'date'),
      height: 185,
      rows: groups.filter(text).map(group => ({ ...group, value: text(group) })),
      empty: measure === 'dollars' ? 'No price is known.' : 'No fix here was offered to a person.',
    };
  });
  return [
    ...measures,
    {
      title: 'From error to outcome',
      about: 'Error class, then who proposed the fix, its verdict, and what came of it',
      option: flow(charts.flow),
      height: Math.max(380, 32 * new Set(charts.flow.map(mark => mark.filter.error_class)).size),
      wide: true,
      rows: counted(charts.flow),
      empty: '',
    },
    {
      title: 'Failure categories',
      about: 'The commonest that reviewers have named',
      ...bars(charts.categories, 0.2),
      empty: 'Give a failed trace a category, and it shows here.',
    },
    {
      title: 'Where fixes go wrong',
      about: 'The step that a reviewer marked, or else the first to fail',
      option: matrix(charts.transitions),
      height: 110 + 36 * new Set(charts.transitions.map(mark => mark.names[0])).size,
      rows: counted(charts.transitions.map(mark => ({ ...mark, names: mark.names.map(stepWord) }))),
      empty: 'No fix here went wrong.',
    },
    {
      title: 'Tool errors',
      about: 'The commonest, with names and numbers left out',
      ...bars(charts.tool_errors, 0.35),
      wide: true,
      empty: 'No step failed in these traces.',
    },
  ];
}

function FigureView({ figure, onPick }: { figure: Figure; onPick: Pick }) {
  const { title, about, overall, rows, wide, empty } = figure;
  return (
    <figure className={wide ? 'wide' : ''} aria-label={title}>
      <figcaption>
        <h2>
          {title} <span>{overall}</span>
        </h2>
        <p className="quiet">{about}</p>
      </figcaption>
      {rows.length === 0 ? (
        <p className="empty">{empty}</p>
      ) : (
        <>
          <Plot figure={figure} onPick={onPick} />
          <details>
            <summary>As a table</summary>
            <table>
              <tbody>
                {rows.map(({ name, value, filter }, index) => (
                  <tr key={index}>
                    <th scope="row">
                      <button onClick={() => onPick(filter)}>{name}</button>
                    </th>
                    <td>{value}</td>
                  </tr>
                ))}
              </tbody>
            </table>
          </details>
        </>
      )}
    </figure>
  );
}

function Plot({ figure: { option, height }, onPick }: { figure: Figure; onPick: Pick }) {
  const node = useRef<HTMLDivElement>(null);
  const [chart, setChart] = useState<echarts.ECharts>();
  useEffect(() => {
    const made = echarts.init(node.current, null, { renderer: 'svg' });
    const observer = new ResizeObserver(([{ contentRect: size }]) => {
      if (Math.abs(size.width - made.getWidth()) + Math.abs(size.height - made.getHeight()) > 1) {
        made.resize();
      }
    });
    observer.observe(node.current!);
    setChart(made);
    return () => {
      observer.disconnect();
      made.dispose();
    };
  }, []);
  useEffect(() => chart?.setOption(option, { notMerge: true }), [chart, option]);
  useEffect(() => {
    chart?.off('click');
    chart?.on('click', event => onPick((event.data as Mark).filter));
  }, [chart, onPick]);
  return <div ref={node} className="plot" style={{ height }} aria-hidden />;
}
