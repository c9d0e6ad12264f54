type Listener = (event: { type: "abort"; target: AbortSignal }) => void;

export class AbortSignal {
  aborted = false;
  reason: unknown;
  onabort: Listener | null = null;
  #listeners = new Set<Listener>();

  /** Gives a signal that is aborted. For AbortController, it aborts an existing one. */
  static abort(reason: unknown = new DOMException("the operation was aborted", "AbortError"), signal = new AbortSignal()): AbortSignal {
    if (!signal.aborted) {
      Object.assign(signal, { aborted: true, reason });
      for (const listener of [signal.onabort, ...signal.#listeners]) listener?.({ type: "abort", target: signal });
    }
    return signal;
  }

  static timeout(milliseconds: number): AbortSignal {
    const signal = new AbortSignal();
    setTimeout(() => AbortSignal.abort(new DOMException("the operation timed out", "TimeoutError"), signal), milliseconds);
    return signal;
  }

  static any(signals: Iterable<AbortSignal>): AbortSignal {
    const signal = new AbortSignal();
    for (const source of signals) {
      if (source.aborted) return AbortSignal.abort(source.reason);
      source.addEventListener("abort", () => AbortSignal.abort(source.reason, signal));
    }
    return signal;
  }

  addEventListener(type: string, listener: Listener): void {
    if (type === "abort") this.#listeners.add(listener);
  }

  removeEventListener(type: string, listener: Listener): void {
    if (type === "abort") this.#listeners.delete(listener);
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.reason;
  }
}

export class AbortController {
  readonly signal = new AbortSignal();

  abort(reason?: unknown): void {
    AbortSignal.abort(reason, this.signal);
  }
}
