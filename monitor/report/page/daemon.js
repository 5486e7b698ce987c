// What the dashboard shows of the daemon itself.

import { card, fill, html } from "./dom.js";
import { counted, moment, number, visible } from "./words.js";

export class DaemonView {
  pulse = html("span", "faint pulse", "Connecting");
  alarms = html("div", { class: "stack alarms", role: "alert" });
  intake = html("ul", "intake");
  element = card("This daemon", this.intake);
  /** Whether the verdicts may not be those of the present spec on the present input. */
  isInTrouble = true;
  /** @type {number | undefined} */
  heardAt;
  drawn = "";

  /** @param {DaemonStatus} status */
  hear({ records, skipped, dropped_messages: dropped, reload_failure: failure, trouble }) {
    this.heardAt = Math.floor(Date.now() / 1000);
    this.pulse.textContent = "Live";
    this.isInTrouble = Boolean(failure || trouble);
    const drawn = JSON.stringify([failure, trouble]);
    // A screen reader reads an alert out each time that it is drawn.
    if (drawn !== this.drawn) {
      fill(
        this.alarms,
        failure && alarm("The spec was not reloaded, and the old one goes on.", failure),
        trouble && alarm("The daemon is in trouble.", trouble),
      );
    }
    this.drawn = drawn;
    const skips = Object.entries(skipped).map(([reason, count]) => `${number(count)} skipped or doubted: ${reason}`);
    const losses = dropped > 0 ? [...skips, `${counted(dropped, "message")} dropped`] : skips;
    fill(
      this.intake,
      html("li", "", `${counted(records, "record")} read`),
      ...losses.map((loss) => html("li", "loss", loss)),
    );
  }

  lose() {
    this.pulse.textContent = this.heardAt ? `Last heard ${moment(this.heardAt)}` : "Not connected";
    this.isInTrouble = true;
  }
}

/**
 * @param {string} heading
 * @param {string} cause
 */
function alarm(heading, cause) {
  const lines = cause.split("\n").map(visible);
  return html("div", "caveat", html("b", "", heading), html("pre", "mono", lines.join("\n")));
}
