use leptos::prelude::*;

pub struct Bar {
    pub value: f64,
    /// The value in words, above the bar. Empty for none.
    pub label: String,
    /// What the bar stands for, below it.
    pub name: String,
}

pub fn bar_chart(title: &str, bars: Vec<Bar>) -> AnyView {
    const STEP: usize = 44;
    const FLOOR: f64 = 92.0;
    const TALLEST: f64 = 74.0;
    let most = bars.iter().map(|bar| bar.value).fold(f64::MIN_POSITIVE, f64::max);
    let spoken: Vec<String> = bars
        .iter()
        .filter(|bar| !bar.label.is_empty())
        .map(|bar| format!("{}: {}", bar.name, bar.label))
        .collect();
    let area = format!("0 0 {} 110", bars.len() * STEP);
    let draw = |(index, Bar { value, label, name }): (usize, Bar)| {
        let (height, middle) = ((value / most * TALLEST).round().max(1.0), index * STEP + STEP / 2);
        view! {
            <g>
                <rect x=middle - 14 y=FLOOR - height width="28" height=height rx="2" />
                <text class="value" x=middle y=FLOOR - height - 5.0>
                    {label}
                </text>
                <text x=middle y="106">
                    {name}
                </text>
            </g>
        }
    };
    view! {
        <svg
            class="chart"
            viewBox=area
            role="img"
            aria-label=format!("{title}. {}", spoken.join(", "))
        >
            {bars.into_iter().enumerate().map(draw).collect_view()}
        </svg>
    }
    .into_any()
}
