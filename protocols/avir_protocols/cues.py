"""The few words that tell a speaker what to do, in their script's language."""
# ruff: noqa: RUF001

from msgspec.structs import astuple

from avir_protocols.languages import ENGLISH, base_of
from avir_protocols.toml_files import Strict


class Cues(Strict, frozen=True):
    """A script may give any of these in its own words."""

    wait: str = ""
    ready: str = ""
    speak: str = ""
    again: str = ""
    finished: str = ""


_CUES = {
    "ar": Cues("يرجى الانتظار", "استعد", "تكلم الآن", "مرة أخرى من فضلك", "انتهينا. شكرًا لك"),
    "de": Cues(
        "Bitte warten", "Gleich geht es los", "Jetzt sprechen", "Bitte noch einmal", "Fertig. Vielen Dank"
    ),
    "en": Cues("Please wait", "Get ready", "Speak now", "Once more, please", "Finished. Thank you"),
    "es": Cues("Espere, por favor", "Prepárese", "Hable ahora", "Otra vez, por favor", "Terminado. Gracias"),
    "fr": Cues(
        "Veuillez patienter", "Préparez-vous", "Parlez maintenant", "Encore une fois", "Terminé. Merci"
    ),
    "hi": Cues("कृपया प्रतीक्षा करें", "तैयार हो जाइए", "अब बोलिए", "कृपया फिर से बोलिए", "पूरा हुआ। धन्यवाद"),
    "it": Cues("Attenda, per favore", "Si prepari", "Parli ora", "Ancora una volta", "Finito. Grazie"),
    "ja": Cues(
        "お待ちください",
        "準備してください",
        "話してください",
        "もう一度お願いします",
        "終了です。ありがとうございました",
    ),
    "ko": Cues(
        "잠시 기다려 주세요", "준비하세요", "지금 말하세요", "한 번 더 해 주세요", "끝났습니다. 감사합니다"
    ),
    "nl": Cues("Even geduld", "Maak u klaar", "Spreek nu", "Nog een keer, graag", "Klaar. Dank u wel"),
    "pl": Cues(
        "Proszę czekać", "Proszę się przygotować", "Proszę mówić", "Proszę powtórzyć", "Koniec. Dziękujemy"
    ),
    "pt": Cues("Aguarde, por favor", "Prepare-se", "Fale agora", "Mais uma vez", "Concluído. Obrigado"),
    "ru": Cues("Подождите", "Приготовьтесь", "Говорите", "Ещё раз, пожалуйста", "Готово. Спасибо"),
    "tr": Cues("Lütfen bekleyin", "Hazırlanın", "Şimdi konuşun", "Lütfen bir kez daha", "Bitti. Teşekkürler"),
    "zh": Cues("请稍候", "请准备", "请开始说话", "请再说一遍", "已完成，谢谢"),
}


def has_cues(language: str) -> bool:
    """Tell whether AVIR has cues in that language."""
    return base_of(language) in _CUES


def cues_in(language: str, own: Cues) -> Cues:
    """Give the script's own cues, and for the rest those of its language, or else the English ones."""
    usual = _CUES.get(base_of(language), _CUES[ENGLISH])
    return Cues(*(given or other for given, other in zip(astuple(own), astuple(usual), strict=True)))
