// The workflow behind the tool ralph.
async ({ briefing, objective, maxRounds, maxHandoffChars }) => {
  const texts = { type: "array", items: { type: "string" } };
  const schema = {
    type: "object",
    properties: {
      status: { type: "string", enum: ["continue", "complete", "blocked"] },
      summary: { type: "string", minLength: 1 },
      evidence: texts,
      nextSteps: texts,
      blocker: { type: "string" },
    },
    required: ["status", "summary"],
  };
  let report;
  for (let round = 1; round <= maxRounds; round++) {
    const handoff = report ? JSON.stringify(report) : "none";
    if (handoff.length > maxHandoffChars) {
      throw new Error(`the report of round ${round - 1} has ${handoff.length} characters, and the limit is ${maxHandoffChars}`);
    }
    const prompt = `${briefing}\nObjective: ${objective}\n\nThis is round ${round} of at most ${maxRounds}. The last report: ${handoff}`;
    report = await agent(prompt, { schema, label: `Round ${round}` });
    if (!report) throw new Error(`round ${round} failed. The last report: ${handoff}`);
    if (report.status !== "continue") return { status: report.status, roundsStarted: round, report };
  }
  return { status: "budget-limited", roundsStarted: maxRounds, report };
};
