// Returns a plotly template in the colours and font that .streamlit/config.toml gives the page.
export function themeOf(element) {
  const style = getComputedStyle(element);
  const setting = (name) => style.getPropertyValue(`--st-${name}`).trim();
  const colours = (name) => setting(`chart-${name}-colors`).split(",");
  const scale = (name) => colours(name).map((colour, i, all) => [i / (all.length - 1), colour]);
  const [background, border] = [setting("background-color"), setting("border-color")];
  const font = { family: setting("font"), color: setting("text-color"), size: 12 };
  const rule = "rgba(138,143,152,0.2)";
  const axis = { gridcolor: rule, zerolinecolor: rule, linecolor: border, tickcolor: border, automargin: true };
  const title = { font: { size: 14 }, standoff: 14 };
  const sequential = scale("sequential");
  return {
    data: { heatmap: [{ colorscale: sequential }], scatter: [{ marker: { line: { width: 0 } } }] },
    layout: {
      font,
      paper_bgcolor: background,
      plot_bgcolor: background,
      colorway: colours("categorical"),
      colorscale: { sequential, sequentialminus: sequential, diverging: scale("diverging") },
      coloraxis: { colorscale: sequential },
      title: { x: 0, xanchor: "left", pad: { l: 4 }, font: { size: 16, weight: 600 } },
      legend: { valign: "top", bgcolor: "rgba(0,0,0,0)" },
      hoverlabel: { bgcolor: background, bordercolor: border, font: { ...font, size: 14 } },
      margin: { l: 0, r: 0, pad: 8 },
      xaxis: { ...axis, title, showgrid: false, zeroline: false },
      yaxis: { ...axis, title },
    },
  };
}
