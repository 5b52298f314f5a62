# Word lists, by language. A project's own words.yaml, in this form, adds to them.
# Those outside English are model-written, and no native speaker has checked them.
#
#   notes:     words with which people pass a post on, as in "Is this true?"
#   pointers:  those of them that point at an attachment
#   labels:    lines that only an app writes
#   buttons:   words on an app's buttons
#   asides:    lines that an app writes, but so may a person
#   violence, money, voting: signs of harm, which move a claim up the desk's queue;
#              + joins words that may stand anywhere in the message
#   organisations:      senders and complainants whose names are never redacted
#   organisation_words: words that occur in the names of organisations and offices, not of people
#   generic_words:      words that identify no one alone, but may stand beside a person's name
#   relationships:      contact names that identify no one, as "Mom"
#   ambiguous_names:    given names that are also common words; months: those that are months
#   phrase_starters:    words that follow such a name when it is a verb, as in "Hope this helps"
#   time_fillers:       words in a timestamp that say nothing about the hour
#   day_periods:        the first and last hour of each; AM and PM are known in most languages
eng:
  organisations: [SASSA, SARS, SAPS, SANDF, SABC, SABS, SANRAL, SAHPRA, SAHRC, SAPO, SARB, SAWS, SANBS, SAA, NSFAS,
    NICD, NHLS, NHI, NPA, NERSA, NYDA, ICASA, IEC, UIF, CCMA, CIPC, GCIS, DBE, DHA, DSD, DOH, SIU, IPID, PRASA, JMPD,
    Eskom, Transnet, Telkom, Postbank, Metrorail, Gautrain, Pikitup, Umalusi, Unisa, Hawks, Stats SA, Home Affairs,
    Post Office, City Power, Rand Water, Joburg Water, Johannesburg Water, Public Protector, Lotto, GovChat,
    ANC, EFF, DA, IFP, ACDP, UDM, MK, ActionSA, AfriForum, COSATU, SADTU, NUMSA, SANTACO, OUTA,
    WHO, UN, UNICEF, UNESCO, UNHCR, CDC, FDA, FBI, NASA, NATO, IMF, SADC, FIFA, SAFA, Red Cross, Gift of the Givers,
    Absa, Capitec, FNB, Nedbank, TymeBank, Investec, Standard Bank, Old Mutual, Sanlam, Discovery, PayPal,
    Vodacom, MTN, Cell C, Airtel, Safaricom, Econet, DStv, MultiChoice, Shoprite, Checkers, Spar, Pick n Pay, Woolworths,
    Makro, Clicks, Dis-Chem, Takealot, Sasol, Engen, Netcare, Mediclinic, Pfizer, Moderna, Coca-Cola, Uber,
    WhatsApp, Telegram, Facebook, Google, YouTube, TikTok, Twitter, Instagram, Microsoft, Netflix,
    News24, eNCA, EWN, IOL, BBC, CNN, Reuters, Daily Sun, Daily Maverick, Sowetan, GroundUp, Africa Check, Real411,
    SA, South Africa, Gauteng, Limpopo, Mpumalanga, KwaZulu-Natal, Western Cape, Eastern Cape, Northern Cape, Free State,
    North West, Johannesburg, Joburg, Pretoria, Tshwane, Ekurhuleni, eThekwini, Durban, Cape Town, Soweto]
  organisation_words: [department, dept, ministry, municipality, municipal, metro, city, government, gov, parliament,
    presidency, treasury, council, commission, committee, agency, authority, national, provincial, police, embassy,
    mayor, minister, councillor, university, college, school, academy, institute, hospital, clinic, health,
    education, pharmacy, water, electricity, transport, traffic, bank, insurance, ltd, pty, inc, npc, npo, ngo, company,
    corporation, holdings, foundation, association, federation, union, party, congress, alliance, society, forum, group,
    community, residents, ratepayers, neighbourhood, news, radio, fm, tv, media, gazette, channel, alert, alerts,
    updates, official, services, helpline, hotline, centre]
  generic_words: [ward, watch, president, service, support, customer, care, info, office, desk, team, home, work, you]
  relationships: [mom, mum, mommy, mummy, mother, mama, dad, daddy, father, papa, gran, granny, grandma, grandpa, aunt,
    auntie, aunty, uncle, sister, sis, brother, bro, cousin, son, daughter, wife, husband, hubby, babe, baby, love, friend,
    neighbour, neighbor, boss, landlord, doctor, nurse, teacher, principal, pastor, driver, plumber, admin]
  ambiguous_names: [hope, will, mark, bill, may, april, june, august, grace, faith, joy, gift, promise, trust, praise,
    blessing, precious, patience, prince, princess, king, queen, justice, freedom, victory, peace, mercy, charity, comfort,
    lucky, happy, innocent, pretty, beauty, wisdom, surprise, welcome, rose, dawn, grant, sue, rob, chase, frank, rich,
    sunday, monday, friday]
  months: [april, may, june, august]
  phrase_starters: [i, we, you, u, he, she, it, they, this, that, these, those, the, a, an, my, our, your, his, her, their,
    them, me, us, there, everyone, everybody, all, so, not, for, of, god, new, birthday, cards, vouchers, payments]
  time_fillers: [at, h, hrs]
  day_periods: {in the morning: [0, 11], morning: [0, 11], noon: [12, 12], in the afternoon: [12, 17], afternoon: [12, 17],
    in the evening: [18, 21], evening: [18, 21], at night: [21, 5], midnight: [0, 0]}
  notes: >
    real news misinformation disinformation misleading legit correct sure check verify confirm
    investigate look help know think believe tell pls plz thanks thank hi hello dear kindly saw seen
    got received sent send shared share posted circulating going doing rounds spreading came
    screenshots image picture photo video voice note message post link story claim complaint group
    chat family friend whatsapp facebook twitter instagram tiktok social media today yesterday
    morning just im dont does did people rt
  pointers: this these attached attachment screenshot forwarded fake false hoax true
  labels: [Forwarded, Forwarded many times, Shared, Type a message, Write a comment, Translate post, Translate tweet]
  buttons: [like, comment, share, reply, retweet, repost, send]
  asides: [edited, today, yesterday, online, follow, following, sponsored, see more, message]
  violence: [kill them, kill him, kill her, must die, burn their, burn down, burn them, attack them, will be attacked,
    will be killed, will be shot, shoot them, take up arms, bring weapons, chase them out, drive them out, will attack]
  money: [your pin, your otp, your password, card number, bank details, banking details, send money, ewallet,
    send + airtime, registration fee, processing fee, deposit + account, pay + to claim, send + voucher]
  voting: [vote + postponed, voting + postponed, election + postponed, elections + postponed, election + cancelled,
    elections + cancelled, voting + moved, voting + closed, voting + close, vote by, vote online, vote + sms,
    vote on + only, cannot vote, cant vote, vote + own pen, voting stations, polling stations, vote + instead]
afr:
  organisation_words: [departement, munisipaliteit, regering, polisie, universiteit, skool, hospitaal, kliniek, nuus,
    gemeenskap, buurtwag, vereniging]
  relationships: [ma, mamma, pa, pappa, ouma, oupa, tannie, oom, boet, sus]
  time_fillers: [om, in, die, uur]
  day_periods: {nag: [22, 4], oggend: [4, 11], middag: [12, 17], aand: [18, 23]}
  notes: asseblief dit dis die kyk dankie gekry ontvang boodskap nuus kan julle jy bevestig regtig ek het wat na
  pointers: hierdie waar vals fopnuus aangestuur skermskoot aangeheg
  labels: [Aangestuur, Baie keer aangestuur, Tik 'n boodskap, Skryf 'n opmerking]
  buttons: [hou van, lewer kommentaar, deel, antwoord, stuur]
  asides: [geredigeer, vandag, gister, aanlyn, boodskap, sien meer]
  violence: [maak hulle dood, brand hulle, val hulle aan, skiet hulle]
  money: [jou pin, jou wagwoord, bankbesonderhede, stuur geld]
  voting: [verkiesing + uitgestel, stemlokale, stem + sms]
nbl:
  notes: ingabe kghani ngibawa nibone qala umlayezo iindaba ngiyathokoza na
  pointers: lokhu kuliqiniso liqiniso iqiniso amala
nso:
  notes: naa na se ke le kgopela hle lekola netefatša molaetša ditaba leboga
  pointers: nnete therešo maaka taba
sot:
  notes: na see ke le kopa hle hlahloba netefatsa molaetsa ditaba leboha
  pointers: sena nnete leshano taba
  violence: [ba bolayeng]
  money: [romela tjhelete]
ssw:
  notes: ingabe ngabe ngicela nihlole hlola umlayeto tindzaba ngiyabonga yini
  pointers: loku kuliciniso liciniso emanga
tsn:
  notes: se ke le kopa tsweetswee tlhola netefatsa molaetsa dikgang leboga
  pointers: seno boammaaruri nnete maaka
tso:
  notes: xana ndzi kombela mi kambela tiyisisa rungula mahungu inkomu
  pointers: leswi ntiyiso mavunwa
ven:
  notes: naa ndi humbela sedzani khwaṱhisedzani mulaedza livhuwa
  pointers: hezwi izwi ngoho mazwifhi
xho:
  notes: ingaba ndicela nijonge nceda jonga qinisekisa umyalezo iindaba enkosi na
  pointers: oku le kuyinyani yinyani kuyinyaniso yinyaniso bubuxoki
  violence: [babulaleni, tshisani]
  money: [thumela imali, ipin]
  voting: [unyulo + lurhoxisiwe]
zul:
  organisation_words: [umnyango, umasipala, uhulumeni, amaphoyisa, izindaba, umphakathi]
  relationships: [baba, gogo, mkhulu, malume, sisi, bhuti]
  day_periods: {entathakusa: [0, 5], ekuseni: [5, 11], emini: [10, 13], ntambama: [13, 18], ebusuku: [19, 2]}
  notes: ingabe ngabe ngicela sicela nihlole hlola bheka qinisekisa umlayezo izindaba ngiyabonga yini
  pointers: lokhu kuyiqiniso iqiniso yiqiniso amanga
  labels: [Kudluliselwe, Kudluliselwe kaningi, Bhala umlayezo]
  buttons: [thanda, phawula, yabelana, phendula, thumela]
  asides: [namuhla, izolo, umlayezo]
  violence: [babulaleni, bahlaseleni, shisani]
  money: [thumela imali, iphinikhodi]
  voting: [ukhetho + luhlehlisiwe, izikhungo zokuvota]
por:
  organisation_words: [ministério, prefeitura, governo, polícia, banco, notícias, grupo]
  relationships: [mãe, pai]
  time_fillers: [às, da, de]
  day_periods: {madrugada: [0, 5], manhã: [0, 11], meio-dia: [12, 12], tarde: [12, 20], noite: [19, 2], meia-noite: [0, 0]}
  notes: é por favor verifiquem recebi mensagem notícia obrigado obrigada
  pointers: isso isto verdade mentira falso boato
  labels: [Encaminhada, Encaminhada com frequência, Digite uma mensagem]
  buttons: [curtir, comentar, compartilhar, responder, enviar]
  asides: [hoje, ontem, editada, mensagem]
fra:
  organisation_words: [ministère, mairie, gouvernement, banque, université, hôpital, groupe]
  relationships: [maman]
  time_fillers: [à, du]
  day_periods: {matin: [0, 11], midi: [12, 12], après-midi: [12, 17], de l’après-midi: [12, 17], ap.m.: [12, 17],
    soir: [12, 23], nuit: [22, 4], minuit: [0, 0]}
spa:
  time_fillers: [a las, a la, la, del]
  day_periods: {mañana: [0, 11], mediodía: [12, 12], noche: [20, 2], medianoche: [0, 0]}
ita:
  time_fillers: [alle, ore, di]
  day_periods: {notte: [22, 5], mattina: [5, 11], mattino: [5, 11], mezzogiorno: [12, 12], pomeriggio: [12, 17],
    sera: [18, 23], mezzanotte: [0, 0]}
deu:
  time_fillers: [um, Uhr]
  day_periods: {nachts: [22, 4], morgens: [5, 9], vormittags: [9, 11], mittags: [12, 13], nachmittags: [13, 17],
    abends: [18, 23], Mitternacht: [0, 0]}
nld:
  day_periods: {’s nachts: [22, 5], ’s ochtends: [5, 11], ’s morgens: [5, 11], ’s middags: [12, 17], ’s avonds: [18, 23]}
swe:
  time_fillers: [kl]
fin:
  time_fillers: [klo]
rus:
  time_fillers: [г, в, ч]
  day_periods: {ночи: [22, 3], утра: [4, 11], полд.: [12, 12], дня: [12, 17], вечера: [18, 23]}
tur:
  day_periods: {gece: [21, 5], sabah: [5, 10], öğleden önce: [10, 11], öğle: [12, 12], öğleden sonra: [13, 17],
    akşamüstü: [17, 18], akşam: [18, 21]}
swa:
  day_periods: {alfajiri: [4, 6], asubuhi: [0, 11], adhuhuri: [12, 12], mchana: [12, 23], alasiri: [14, 16], jioni: [16, 19],
    usiku: [19, 3]}
ind:
  time_fillers: [pukul]
  day_periods: {pagi: [0, 11], siang: [10, 14], tengah hari: [12, 12], sore: [15, 18], petang: [14, 18], malam: [18, 1]}
ara:
  day_periods: {فجرًا: [3, 5], ظهرًا: [12, 13], بعد الظهر: [13, 17], في المساء: [18, 0], ليلاً: [21, 2]}
hin:
  day_periods: {सुबह: [4, 11], दोपहर: [12, 15], शाम: [16, 19], रात: [20, 3]}
zho:
  day_periods: {凌晨: [0, 5], 清晨: [5, 7], 早上: [5, 9], 中午: [12, 13], 傍晚: [17, 19], 晚上: [18, 23], 半夜: [23, 3], 午夜: [0, 0]}
jpn:
  day_periods: {朝: [4, 11], 正午: [12, 12], 昼: [12, 15], 夕方: [16, 18], 夜: [19, 23], 夜中: [23, 3]}
kor:
  day_periods: {새벽: [2, 5], 아침: [4, 9], 정오: [12, 12], 저녁: [18, 20], 밤: [21, 2]}
