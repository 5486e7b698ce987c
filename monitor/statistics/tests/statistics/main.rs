mod limits;
mod power;
mod streams;
mod validity;

use hypermon_statistics::Settings;

const EXACT: Settings = Settings { level: 0.01, within: 0.0 };
