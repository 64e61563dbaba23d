//! The labels and statuses that are known, in each language. Dashes join the words of a phrase.

use super::fields::Label;
use super::outline::slug;
use super::status::Standing;
use std::collections::HashMap;
use std::sync::LazyLock;
use unicode_normalization::UnicodeNormalization;

const LABELS: [(Label, &str); 13] = [
    (Label::Title, "title titel titre título titolo tytuł заголовок タイトル 标题 標題 제목"),
    (
        Label::Status,
        "status decision-status adr-status rfc-status status-history status-and-date status-of-this-adr
         status-of-this-document statut état estado estatus estat situação stato tila durum stav állapot stare
         trạng-thái κατάσταση статус состояние стан 状态 狀態 ステータス 状態 상태 الحالة סטטוס สถานะ",
    ),
    (Label::Stage, "stage state current-status lifecycle stan stand zustand"),
    (
        Label::Date,
        "date decision-date date-decided decided-on date-accepted created start-date creation-date date-created
         created-on created-at revdate datum fecha data dato tarih tanggal ngày päivämäärä дата 日期 日付 決定日 作成日
         날짜 일자 작성일",
    ),
    (Label::Supersedes, "supersedes supercedes replaces obsoletes ersetzt remplace reemplaza-a sustituye-a substitui"),
    (
        Label::SupersededBy,
        "superseded-by supersededby superceded-by replaced-by obsoleted-by ersetzt-durch remplacé-par remplacée-par
         reemplazado-por reemplazada-por sustituido-por sustituida-por substituído-por substituída-por",
    ),
    (Label::Metadata, "metadata meta header details"),
    (
        Label::Context,
        "context context-and-problem-statement problem problem-statement background issue kontext
         kontext-und-problemstellung contexte contexte-et-énoncé-du-problème contexte-et-problématique
         contexte-et-définition-du-problème contexto contexto-y-problema contexto-y-planteamiento-del-problema
         contexto-e-problema contesto kontekst konteks bağlam bối-cảnh контекст 背景 上下文 コンテキスト 文脈 맥락 배경",
    ),
    (
        Label::Options,
        "options considered-options options-considered positions possible-solutions optionen betrachtete-optionen
         options-envisagées options-considérées options-étudiées solutions-étudiées solutions-envisagées opciones
         opciones-consideradas opções opções-consideradas opzioni-considerate overwogen-opties rozważane-opcje варианты
         рассмотренные-варианты 选项 備選方案 备选方案 選択肢 検討した選択肢 고려한-옵션",
    ),
    (
        Label::Alternatives,
        "alternatives alternatives-considered considered-alternatives rejected-alternatives alternatives-rejected
         rejected-options other-options alternativen betrachtete-alternativen alternatives-considérées
         alternatives-envisagées alternativas alternativas-consideradas alternativas-evaluadas
         alternativas-descartadas альтернативы 代替案 替代方案 대안",
    ),
    (Label::ProsAndCons, "pros-and-cons-of-the-options pros-and-cons avantages-et-inconvénients-des-options"),
    (
        Label::Outcome,
        "decision the-decision decision-outcome outcome resolution proposed-decision decision-and-rationale
         entscheidung entscheidungsergebnis ergebnis-der-entscheidung résultat-de-la-décision decisión-tomada
         resultado-de-la-decisión decisão resultado-da-decisão decisió decisione besluit beslissing beslut beslutning
         päätös decyzja rozhodnutí döntés decizie karar keputusan quyết-định απόφαση решение рішення 决策 决定 決策 決定
         決定事項 決定内容 意思決定 결정 결정-사항 القرار החלטה",
    ),
    (
        Label::Other,
        "consequences positive-consequences negative-consequences confirmation validation rationale why reason
         trade-offs tradeoffs links references related more-information notes deciders decision-makers
         decision-drivers author authors tags technical-story updated last-updated konsequenzen consecuencias
         consequências conseguenze gevolgen konsekwencje konsekvenser последствия 后果 影響 結果 결과",
    ),
];

/// A word that could mean either, such as "review" or "closed", is left out, so that the record is shown as unknown.
const STATUSES: [(Standing, &str); 5] = [
    (
        Standing::InForce,
        "accepted approved adopted active decided implemented done final agreed amended ratified confirmed complete
         completed current valid effective in-effect in-force in-use implementable implementing released
         ready-for-release recommended shipped merged published finalized finalised enacted living
         akzeptiert angenommen beschlossen entschieden genehmigt umgesetzt gültig aktiv
         accepté acceptée adopté adoptée approuvé approuvée validé validée décidé décidée acté actée implémenté
         implémentée en-vigueur aceptado aceptada aprobado aprobada adoptado adoptada implementado implementada
         decidido decidida vigente activo activa aceito aceita aceite aprovado aprovada adotado adotada ativo ativa
         accettato accettata approvato approvata acceptat acceptada geaccepteerd aanvaard goedgekeurd accepterad godkänd
         beslutad godkendt godkjent akseptert vedtatt hyväksytty zaakceptowany zaakceptowana zaakceptowane
         zaakceptowano przyjęty przyjęta przyjęte přijato schváleno elfogadva kabul-edildi onaylandı diterima disetujui
         chấp-nhận đã-chấp-nhận đã-duyệt принято принят принята утверждено одобрено реализовано прийнято
         接受 已接受 采纳 已采纳 已採納 通过 已通过 已批准 已实施 已实现 已决定 已采用 承認 承認済 承認済み 採用 採用済み 採択
         決定 決定済み 確定 受理 合意済み 実装済み 승인 승인됨 채택 채택됨 수락됨 확정 مقبول",
    ),
    (
        Standing::Proposed,
        "proposed proposal draft pending deferred postponed open wip rfc tbd undecided provisional exploring last-call
         on-hold in-review in-progress in-discussion in-consideration under-review under-discussion
         under-consideration under-evaluation work-in-progress awaiting needs to-be stagnant
         returned-for-revision final-comment-period final-review final-draft active-discussion active-review
         vorgeschlagen vorschlag entwurf offen proposé proposée brouillon en-cours en-attente en-discussion propuesto
         propuesta borrador pendiente en-revisión proposto proposta rascunho pendente em-revisão bozza voorgesteld
         föreslagen foreslått ehdotettu proponowany proponowana zaproponowany navrženo önerildi diusulkan đề-xuất
         предложено предложен черновик запропоновано 提议 提议中 已提议 提案 提案中 提案済み 草案 草稿 待定 検討中 保留 下書き
         承認待ち 未承認 제안 제안됨 초안",
    ),
    (
        Standing::Rejected,
        "rejected declined withdrawn abandoned cancelled canceled dropped denied refused retracted discarded wontfix
         won-t wont abgelehnt verworfen zurückgezogen rejeté rejetée refusé refusée abandonné abandonnée annulé annulée
         rechazado rechazada descartado descartada cancelado cancelada retirado retirada rejeitado rejeitada recusado
         recusada rifiutato rifiutata respinto respinta afgewezen verworpen avvisad avvist afvist hylätty odrzucony
         odrzucona odrzucone odrzucono zamítnuto elutasítva reddedildi ditolak từ-chối отклонено отклонен отклонена
         отменено отозвано відхилено 拒绝 已拒绝 已拒絕 否决 已否决 已撤回 却下 却下済み 不採用 拒否 棄却 撤回 取り下げ 거부 거부됨
         기각 반려 철회 مرفوض",
    ),
    (
        Standing::Superseded,
        "superseded superceded superseeded replaced ersetzt abgelöst überholt remplacé remplacée reemplazado
         reemplazada sustituido sustituida superado superada substituído substituída sostituito sostituita vervangen
         ersatt erstattet korvattu zastąpiony zastąpiona zastąpione nahrazeno değiştirildi digantikan заменено заменен
         заменена замінено 取代 已取代 被取代 已被取代 替代 已替代 置き換え 置き換え済み 置換 置換済み 대체 대체됨",
    ),
    (
        Standing::Retired,
        "removed deprecated obsolete obsoleted retired reverted reversed revoked archived outdated inactive expired
         discontinued rescinded repealed overturned rolled-back no-longer veraltet déprécié dépréciée caduc
         caduque obsoleto obsoleta deprecado deprecada derogado derogada depreciado depreciada descontinuado
         descontinuada deprecato deprecata verouderd föråldrad vanhentunut przestarzały nieaktualny wycofany устарело
         устарел устарела застаріло 废弃 已废弃 已廢棄 弃用 已弃用 已棄用 已过时 廃止 廃止済み 非推奨 폐기 폐기됨",
    ),
];

pub fn label(name: &str) -> Option<Label> {
    static KNOWN: LazyLock<HashMap<String, Label>> = LazyLock::new(|| by_phrase(&LABELS));
    KNOWN.get(folded(name).trim_start_matches(|first: char| first.is_ascii_digit() || first == '-')).copied()
}

pub fn status(phrase: &str) -> Option<Standing> {
    static KNOWN: LazyLock<HashMap<String, Standing>> = LazyLock::new(|| by_phrase(&STATUSES));
    KNOWN.get(&folded(phrase)).copied()
}

fn by_phrase<T: Copy>(table: &[(T, &str)]) -> HashMap<String, T> {
    let phrases = table.iter().flat_map(|(meaning, all)| all.split_whitespace().map(move |one| (one, *meaning)));
    phrases.map(|(phrase, meaning)| (folded(phrase), meaning)).collect()
}

/// Accents are often left out, or typed as marks of their own.
fn folded(text: &str) -> String {
    let bare = text.nfkd().filter(|mark| !('\u{300}'..='\u{36f}').contains(mark));
    slug(&bare.nfc().collect::<String>())
}
