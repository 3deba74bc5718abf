/** The login form, which asks for the token, a one-time code, or both. */
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { hosts } from "../state/hosts";
import { Button } from "../ui/Button";
import { messageOf } from "../ui/Toast";
import { givenToken, logIn, tokenIn } from "../wire/login";

export function LogIn({ needsCode, problem: firstProblem }: { needsCode: boolean; problem: string }): JSX.Element {
  const [problem, setProblem] = useState(firstProblem);
  const asksToken = !givenToken || !needsCode || problem.includes("token");
  const [hasAsked, setAsked] = useState(asksToken);
  if (asksToken && !hasAsked) setAsked(true);

  function submit(event: SubmitEvent): void {
    const { token = givenToken ?? "", code = "" } = Object.fromEntries(new FormData(event.currentTarget as HTMLFormElement)) as Record<string, string>;
    event.preventDefault();
    logIn(tokenIn(token) ?? token.trim(), code).then(
      () => hosts.value.forEach(({ padi }) => padi.retryNow()),
      (error: unknown) => setProblem(messageOf(error)),
    );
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
