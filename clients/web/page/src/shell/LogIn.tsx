import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { logIn } from "../state/session";
import { Button } from "../ui/Button";
import { messageOf } from "../ui/Toast";

const tokenIn = (text: string): string | undefined => /token=(\w+)/.exec(text)?.[1];

/** The token of the address that was opened. It is taken out, so that it stays in no history. */
const given = tokenIn(location.search);
if (given) history.replaceState(null, "", "/");

export function LogIn({ needsCode }: { needsCode: boolean }): JSX.Element {
  const [problem, setProblem] = useState(given && !needsCode ? "The token in that address is wrong, or has been changed." : "");
  const asksToken = !given || !needsCode || problem.includes("token");
  const [hasAsked, setAsked] = useState(asksToken);
  if (asksToken && !hasAsked) setAsked(true);

  function submit(event: SubmitEvent): void {
    const { token = given ?? "", code = "" } = Object.fromEntries(new FormData(event.currentTarget as HTMLFormElement)) as Record<string, string>;
    event.preventDefault();
    logIn(tokenIn(token) ?? token.trim(), code).catch((error: unknown) => setProblem(messageOf(error)));
  }

  return (
    <main class="log-in">
      <form class="dialog dialog-body" onSubmit={submit}>
        <h1 class="brand"><img src="/icon.svg" alt="" width={28} height={28} />Log in to kolu</h1>
        <p class="muted">
          {hasAsked ? <>Paste the address that <code>kolu web url</code> prints.</> : "Type the code that your authenticator app shows."}
        </p>
        {hasAsked && <label class="field">Address or token<input class="input" name="token" type="password" required autofocus /></label>}
        {needsCode && (
          <label class="field">
            One-time code
            <input class="input" name="code" inputMode="numeric" autocomplete="one-time-code" required autofocus={!hasAsked} />
          </label>
        )}
        {problem && <p class="dialog-problem" role="alert">{problem}</p>}
        <div class="dialog-actions"><Button type="submit" tone="primary">Log in</Button></div>
      </form>
    </main>
  );
}
