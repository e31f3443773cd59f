// Says a prompt aloud, for somebody whose head is turned away from the phone.

const BUZZ_MS = 80;

/** Any other voice would send the words to its maker. */
const localVoice = () =>
  globalThis.speechSynthesis
    ?.getVoices()
    .find(({ localService, lang }) => localService && lang.startsWith("en"));

localVoice(); // Browsers look for their voices when first asked.

export const canSpeak = () => Boolean(localVoice());
export const hush = () => globalThis.speechSynthesis?.cancel();
export const buzz = () => navigator.vibrate?.(BUZZ_MS);

/** An iPhone speaks only if the first call answers a tap. That one may say nothing. */
export function speak(text) {
  const voice = localVoice();
  if (!voice) return;
  hush();
  speechSynthesis.speak(Object.assign(new SpeechSynthesisUtterance(text), { voice }));
}
